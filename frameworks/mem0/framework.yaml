format: 1
name: mem0
version: 2.2.1
summary: The reference loop with Mem0 as its memory. Mem0 extracts facts from each turn, and finds them by meaning.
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

tools:
  memory_save:
    writes: [memory, profile, skill]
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

background: "\n\n# ROLE\n\nYou are a Memory Extractor"

# Arguments of Mem0's own `search`, `add` and configuration, with its defaults.
settings:
  top_k: {type: integer, default: 20}
  threshold: {type: number, default: 0.1}
  infer: {type: boolean, default: true}
  custom_instructions: {type: file, default: ""}
