format: 1
name: polyglot
version: "1"
summary: One small agent that speaks any of the gateway's protocols.
tools:
  memory_save:
    writes: memory
    spellings:
      - {does: add, store: memory, with: {text: "{text}"}}
settings:
  protocol: {type: string, default: chat}
