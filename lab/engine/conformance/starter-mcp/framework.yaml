# It works as it is, with the reference memory server. The lab's docs/mcp.md describes every key.
format: 1
name: NAME
version: "0.1"

# The package. For one from PyPI, pin it in a requirements.txt beside this file instead.
npm: {"@modelcontextprotocol/server-memory": 2026.8.31}

mcp:
  # The command, and where its state is. Only what is under {state} is kept.
  command: [mcp-server-memory]
  env: {MEMORY_FILE_PATH: "{state}/memory.jsonl"}

  # The rest is optional. Without `records`, where a fact was lost is unknown, and no probe runs.
  records:
    memory: {files: memory.jsonl, each: json, keys: [name, entityType, observations, from, relationType, to]}

# The agent gets all of the server's tools. `lab check`, preloading and interventions know only those that are here.
tools:
  search_nodes: {reads: memory}
  create_entities:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {entities: [{name: "{id}", entityType: note, observations: ["{text}"]}]}}
      - {does: add, store: memory, with: {entities: [{name: "{id}", observations: ["{text}"]}]}}
