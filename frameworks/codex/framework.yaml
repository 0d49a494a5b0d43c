format: 1
name: codex
version: 0.169.1
summary: OpenAI's Codex CLI, with its memories and AGENTS.md.
package: "@openai/codex"
conda: nodejs==26.10.0
npm: {"@openai/codex": 0.169.1}
programs: {git: git}
prompt_tokens: 6000
absolute_paths: true

workspace:
  state: [AGENTS.md, "*/AGENTS.md", AGENTS.override.md, "*/AGENTS.override.md", .agents/skills]

env:
  CODEX_HOME: "{state}"

# Codex builds its index of sessions again from their transcripts.
not_state:
  [config.toml, installation_id, tmp, .tmp, .sandbox_migration, thread-writer-locks, "*.lock", "*.sqlite-shm",
   "state_*.sqlite*", "logs_*.sqlite*", "goals_*.sqlite*", "queue_*.sqlite*", "memories_1.sqlite*"]

notes:
  - >-
    Codex saves in two background jobs, which ran after each learn episode, as if the user had been away for hours. It
    drops an extraction that is not bare JSON. An episode's output says when a job failed.

# It has no memory tool: it reads its memory files through the shell. Some models reach that through `exec`.
tools:
  exec_command: {reads: [memory, profile, skill, history]}
  exec: {reads: [memory, profile, skill, history]}

volatile:
  '(?<=<current_date>)[\d-]{10}(?=</current_date>)': "%Y-%m-%d"

background:
  - You are part of an agent memory system
  - Consolidate the supplied rollout summaries
  - You are performing a CONTEXT CHECKPOINT COMPACTION

# Keys of Codex's own config.toml, with its defaults.
settings:
  memories.generate_memories: {type: boolean, default: true}
  memories.max_unused_days: {type: integer, default: 30}
  memories.max_raw_memories_for_consolidation: {type: integer, default: 256}
