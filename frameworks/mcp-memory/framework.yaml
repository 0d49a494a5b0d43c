format: 1
name: mcp-memory
version: 2026.8.31
summary: The reference agent with the MCP project's memory server, a knowledge graph that is searched by substring.
package: "@modelcontextprotocol/server-memory"
npm: {"@modelcontextprotocol/server-memory": 2026.8.31}
prompt_tokens: 1100

mcp:
  command: [mcp-server-memory]
  env: {MEMORY_FILE_PATH: "{state}/memory.jsonl"}
  records:
    memory: {files: memory.jsonl, each: json, keys: [name, entityType, observations, from, relationType, to]}

not_state: "*.tmp"

notes:
  - The server gives no instructions of its own, and the prompt that its README suggests is not used.

tools:
  search_nodes: {reads: memory}
  open_nodes: {reads: memory}
  read_graph: {reads: memory}
  create_entities:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {entities: [{name: "{id}", entityType: note, observations: ["{text}"]}]}}
      - {does: add, store: memory, with: {entities: [{name: "{id}", observations: ["{text}"]}]}}
  add_observations:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {observations: [{entityName: "{id}", contents: ["{text}"]}]}}
  delete_observations:
    writes: memory
    spellings:
      - {does: remove, store: memory, with: {deletions: [{entityName: "{id}", observations: ["{old}"]}]}}
  create_relations: {writes: memory}
  delete_relations: {writes: memory}
  delete_entities: {writes: memory}
