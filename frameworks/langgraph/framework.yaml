format: 1
name: langgraph
version: 1.3.6
summary: The reference agent, a short loop on LangGraph and its store. Copy it to add a framework.
prompt_tokens: 300

tools:
  memory_save:
    writes: [memory, profile, skill]
    # How each kind of write is spelt, so that an intervention can read it and change it.
    spellings:
      - {does: add, store: profile, with: {text: "{text}", store: profile}}
      - {does: add, store: skill, with: {text: "{text}", store: skill}}
      - {does: add, store: memory, with: {text: "{text}"}}
  memory_edit:
    writes: [memory, profile, skill]
    spellings:
      - {does: remove, with: {old: "{old}", new: ""}}
      - {does: replace, with: {old: "{old}", new: "{text}"}}
  memory_search: {reads: [memory, profile, skill, history]}

settings:
  store_chars: {type: integer, default: 2000}
  search_hits: {type: integer, default: 3}
  notes_in_prompt: {type: boolean, default: true}
