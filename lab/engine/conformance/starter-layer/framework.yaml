# The lab's docs/layers.md describes this folder.
format: 1
name: NAME
version: "0.1"
summary: Keeps what the user says, and finds it by shared words.
prompt_tokens: 300

# If it needs embeddings. `model` then has an `embedding_size` too.
# embeddings: true
