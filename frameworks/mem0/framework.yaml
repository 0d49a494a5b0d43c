format: 1
name: mem0
version: 2.2.1
summary: The reference agent with Mem0 as its memory. Mem0 extracts facts from each turn, and finds them by meaning.
package: mem0ai
prompt_tokens: 300
embeddings: true

env:
  MEM0_TELEMETRY: "False"
  # The process is forked, so it must start no threads at import.
  OPENBLAS_NUM_THREADS: "1"

not_state: vectors/.lock

notes:
  - Mem0 is the plain install, which searches by meaning alone, without its keyword search and entity links.

# Arguments of Mem0's own `search`, `add` and configuration, with its defaults.
settings:
  top_k: {type: integer, default: 20}
  threshold: {type: number, default: 0.1}
  infer: {type: boolean, default: true}
  custom_instructions: {type: file, default: ""}
  # No limit but `top_k`, as in its earlier runs. Other layers have 10000.
  budget_chars: {type: integer, default: 0}
