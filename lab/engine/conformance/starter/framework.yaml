# The lab's docs/frameworks.md describes every key.
format: 1
name: NAME
version: "0.1"
summary: A short loop that keeps a list of notes.

# Your framework's own tools. Interventions, and `lab check`, know them from this alone.
tools:
  remember:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {text: "{text}"}}

# Variables for a study. Write one after the folder's name, as in `:shown=5`.
settings:
  shown: {type: integer, default: 50}
