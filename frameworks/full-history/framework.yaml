format: 1
name: full-history
version: "1"
summary: A baseline. It puts every earlier conversation into the prompt, as far as the context allows.
baseline: true
prompt_tokens: 100
shows_history: history_chars
notes:
  - Where the history does not fit the model's context or `history_chars`, its oldest part is dropped first.
settings:
  # The most that is shown. With 0, the model's context is the only limit.
  history_chars: {type: integer, default: 0}
