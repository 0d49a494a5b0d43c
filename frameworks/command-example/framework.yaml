format: 1
name: command-example
version: "1"
summary: A small program that is adapted by this manifest alone. Copy it to test a command of your own.
prompt_tokens: 200

command:
  # With no {text} among the arguments, the user's turn goes to the standard input.
  turn: [python3, "{framework}/agent.py", "{state}", chat, "{session}"]
  settle: [python3, "{framework}/agent.py", "{state}", close, "{session}"]
  files:
    config.json: |
      {"base_url": "{base_url}", "model": "{model}", "mcp_command": "{mcp_command}", "search_hits": {search_hits}}
  records:
    memory: {files: memory.md, each: line, new: memory.md}
    profile: {files: profile.md, each: line, new: profile.md}
    skill: {files: skills/*.md, new: "skills/{id}.md"}
    history: {files: history/*.txt, new: "history/{id}.txt"}

not_state: open

tools:
  memory_save:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {text: "{text}"}}
  memory_edit:
    writes: memory
    spellings:
      - {does: remove, store: memory, with: {old: "{old}", new: ""}}
      - {does: replace, store: memory, with: {old: "{old}", new: "{text}"}}
  memory_search: {reads: history}

settings:
  search_hits: {type: integer, default: 3}
