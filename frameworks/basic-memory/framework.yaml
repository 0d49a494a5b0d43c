format: 1
name: basic-memory
version: 0.24.1
summary: The reference agent with Basic Memory's MCP server, which keeps Markdown notes and an index of them.
package: basic-memory
python: ">=3.12"
prompt_tokens: 17000
start_seconds: 60
embeddings: true
absolute_paths: true

mcp:
  command: [basic-memory, mcp]
  env:
    BASIC_MEMORY_HOME: "{state}/notes"
    BASIC_MEMORY_CONFIG_DIR: "{state}/config"
    # Its default would download a model.
    BASIC_MEMORY_SEMANTIC_EMBEDDING_PROVIDER: openai
    BASIC_MEMORY_SEMANTIC_EMBEDDING_API_BASE: "{base_url}"
    BASIC_MEMORY_SEMANTIC_EMBEDDING_API_KEY: "{api_key}"
    BASIC_MEMORY_SEMANTIC_EMBEDDING_DIMENSIONS: "{embedding_size}"
    BASIC_MEMORY_SEMANTIC_MIN_SIMILARITY: "{semantic_min_similarity}"
    BASIC_MEMORY_AUTO_UPDATE: "false"
    BASIC_MEMORY_NO_PROMOS: "1"
    FASTMCP_CHECK_FOR_UPDATES: "off"
    FASTMCP_SHOW_SERVER_BANNER: "false"
  records:
    memory: {files: "notes/**/*.md"}
  index: config/memory.db*
  reindex: [basic-memory, reindex]

not_state: [config/config.json, "config/*.log", config/watch-status.json, "config/*-shm"]

notes:
  - >-
    Basic Memory's own instructions tell the agent not to create notes unprompted. Its search by meaning uses the
    run's embeddings, in place of the model that its threshold was chosen for.

settings:
  semantic_min_similarity: {type: number, default: 0.55}

tools:
  search_notes: {reads: memory}
  search: {reads: memory}
  grep: {reads: memory}
  recent_activity: {reads: memory}
  build_context: {reads: memory}
  read_note: {reads: memory}
  view_note: {reads: memory}
  read_content: {reads: memory}
  fetch: {reads: memory}
  cat: {reads: memory}
  tail: {reads: memory}
  find: {reads: memory}
  ls: {reads: memory}
  list_directory: {reads: memory}
  write_note:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {title: "{id}", content: "{text}", directory: notes}}
      - {does: add, store: memory, with: {title: "{id}", content: "{text}"}}
  edit_note:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {identifier: "{id}", operation: append, content: "{text}"}}
      - {does: add, store: memory, with: {identifier: "{id}", operation: prepend, content: "{text}"}}
      - {does: remove, store: memory, with: {identifier: "{id}", operation: find_replace, find_text: "{old}", content: ""}}
      - {does: replace, store: memory, with: {identifier: "{id}", operation: find_replace, find_text: "{old}", content: "{text}"}}
  move_note: {writes: memory}
  delete_note: {writes: memory}
