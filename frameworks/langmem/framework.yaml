format: 1
name: langmem
version: 0.0.30
summary: The reference agent with LangMem as its memory. LangMem adds and revises memories after each turn.
package: langmem
prompt_tokens: 300
embeddings: true

env:
  LANGSMITH_TRACING: "false"

# Arguments of LangMem's own `create_memory_store_manager`, with its defaults.
settings:
  enable_deletes: {type: boolean, default: false}
  query_limit: {type: integer, default: 5}
