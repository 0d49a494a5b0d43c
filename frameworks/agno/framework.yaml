format: 1
name: agno
version: 3.1.10
summary: An Agno agent with its user memories, which a memory manager keeps and the prompt shows whole.
package: agno
prompt_tokens: 200

env:
  AGNO_TELEMETRY: "false"

not_state: "*-shm"

background: You are a Memory Manager

# Agno's own switch. False has its memory manager read each user turn, and true gives the agent a tool instead.
settings:
  enable_agentic_memory: {type: boolean, default: false}
