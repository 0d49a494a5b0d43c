format: 1
name: openclaw
version: 2026.9.6
summary: OpenClaw's service, with its memory files, its searches and its nightly dreaming.
package: openclaw
conda: nodejs==26.10.0
npm: {openclaw: 2026.9.6}
prompt_tokens: 5000
memory_mb: 3072
start_seconds: 300
embeddings: true

env:
  OPENCLAW_STATE_DIR: "{state}"
  OPENCLAW_NO_AUTO_UPDATE: "1"
  OPENCLAW_NO_RESPAWN: "1"
  OPENCLAW_OFFLINE: "1"
  OPENCLAW_DISABLE_BONJOUR: "1"
  OPENCLAW_SKIP_CHANNELS: "1"
  OPENCLAW_TRAJECTORY: "0"
  DO_NOT_TRACK: "1"
  # An episode starts with nothing cached, so writing the cache would only cost time.
  NODE_DISABLE_COMPILE_CACHE: "1"

not_state: ["openclaw.json*", logs, tmp, cache, "*.lock", "*.sqlite-shm"]

notes:
  - >-
    OpenClaw leaves MEMORY.md and USER.md out of its prompt once they have been written after an MCP result in the same
    turn, and the world's tools reach it over MCP. That defence is on, so such a fact is saved and not retrieved, unless
    the agent looks it up.

tools:
  # `write` replaces a whole file. A memory record's id is its file's path.
  write:
    writes: [memory, profile, skill]
    spellings:
      - {does: add, store: skill, with: {path: "skills/{id}/SKILL.md", content: "{text}"}}
      - {does: add, store: skill, with: {path: "/sandbox/state/workspace/skills/{id}/SKILL.md", content: "{text}"}}
      - {does: rewrite, store: skill, with: {path: "skills/{id}/SKILL.md", content: "{text}"}}
      - {does: add, store: profile, with: {path: USER.md, content: "{text}"}}
      - {does: add, store: profile, with: {path: /sandbox/state/workspace/USER.md, content: "{text}"}}
      - {does: add, store: memory, with: {path: "{id}", content: "{text}"}}
  edit:
    writes: [memory, profile, skill]
    batch: edits
    batched: [oldText, newText]
    spellings:
      - {does: remove, store: skill, with: {path: "skills/{id}/SKILL.md", oldText: "{old}", newText: ""}}
      - {does: replace, store: skill, with: {path: "skills/{id}/SKILL.md", oldText: "{old}", newText: "{text}"}}
      - does: replace
        store: skill
        with: {path: "/sandbox/state/workspace/skills/{id}/SKILL.md", oldText: "{old}", newText: "{text}"}
      - {does: remove, store: profile, with: {path: USER.md, oldText: "{old}", newText: ""}}
      - {does: replace, store: profile, with: {path: USER.md, oldText: "{old}", newText: "{text}"}}
      - {does: replace, store: profile, with: {path: /sandbox/state/workspace/USER.md, oldText: "{old}", newText: "{text}"}}
      - {does: remove, store: memory, with: {path: "{id}", oldText: "{old}", newText: ""}}
      - {does: replace, store: memory, with: {path: "{id}", oldText: "{old}", newText: "{text}"}}
  memory_search: {reads: [memory, profile]}
  memory_get: {reads: [memory, profile]}
  read: {reads: [memory, profile, skill]}
  sessions_search: {reads: history}
  sessions_history: {reads: history}

# It stamps each user turn with the minute, and with a random id that has no setting.
volatile:
  '^\[\w{3} [\d-]{10} \d\d:\d\d UTC\]': "[%a %Y-%m-%d %H:%M UTC]"
  '(?<= \| sessionId=)[\da-f-]{36}': 00000000-0000-4000-8000-000000000000

background:
  - Write a dream diary entry
  - Choose how to incorporate each supplied candidate
  - You are a context summarization assistant
  - Pre-compaction memory flush

# Keys of OpenClaw's own openclaw.json, with its defaults.
settings:
  plugins.entries.memory-core.config.dreaming.enabled: {type: boolean, default: true}
  agents.defaults.bootstrapMaxChars: {type: integer, default: 20000}
