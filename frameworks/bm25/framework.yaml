format: 1
name: bm25
version: "1"
summary: A baseline. It puts the passages of earlier conversations that best match the request into the prompt.
baseline: true
prompt_tokens: 100
shows_history: budget_chars
settings:
  passage_chars: {type: integer, default: 1000}
  # Passages are taken, the best first, until the next would exceed this.
  budget_chars: {type: integer, default: 10000}
