format: 1
name: hermes
version: 0.19.0
summary: Hermes Agent, with its own memory, profile, skills and session search.
python: ">=3.11,<3.14"
package: hermes-agent
prompt_tokens: 4400

env:
  HERMES_HOME: "{state}"
  # From its source, it would otherwise bring its own packages up to date when it is imported.
  HERMES_DISABLE_LAZY_INSTALLS: "1"
  # It would parse the whole CA bundle in each episode, and the gateway is plain HTTP.
  HERMES_SKIP_SSL_GUARD: "1"
  # The gateway waits for the provider and retries, so Hermes must never give up on it.
  HERMES_API_TIMEOUT: "86400"
  HERMES_API_CALL_STALE_TIMEOUT: "86400"
  HERMES_STREAM_READ_TIMEOUT: "86400"
  HERMES_STREAM_STALE_TIMEOUT: "86400"

# Written anew for each session, or only ever read by people.
not_state: [config.yaml, logs, "*.lock", state.db-shm, "sessions/request_dump_*"]
# After 0.19: every earlier text of each skill, for a person to roll back to.
unread: [.curator_backups, skills/.curator_ledger.jsonl]

tools:
  memory:
    writes: [memory, profile]
    batch: operations
    spellings:
      - {does: add, store: profile, with: {action: add, target: user, content: "{text}"}}
      - {does: replace, store: profile, with: {action: replace, target: user, old_text: "{old}", content: "{text}"}}
      - {does: remove, store: profile, with: {action: remove, target: user, old_text: "{old}"}}
      # Without a target, Hermes writes to memory.
      - {does: add, store: memory, with: {action: add, content: "{text}"}}
      - {does: replace, store: memory, with: {action: replace, old_text: "{old}", content: "{text}"}}
      - {does: remove, store: memory, with: {action: remove, old_text: "{old}"}}
  skill_manage:
    writes: skill
    # After 0.19 the model is offered this form alone, and the flat one is still taken.
    batch: operations
    spellings:
      - {does: add, store: skill, with: {action: create, name: "{id}", content: "{text}"}}
      - {does: rewrite, store: skill, with: {action: edit, name: "{id}", content: "{text}"}}
      - {does: replace, store: skill, with: {action: patch, name: "{id}", old_string: "{old}", new_string: "{text}"}}
      - {does: rewrite, store: skill, with: {action: patch, name: "{id}", content: "{text}"}}
      - {does: remove, store: skill, with: {action: delete, name: "{id}"}}
  skill_view: {reads: skill}
  skills_list: {reads: skill}
  session_search: {reads: history}
  # Switched off, but Hermes would answer a world's tool of one of these names itself.
  todo: {}
  clarify: {}
  delegate_task: {}
  read_terminal: {}

background:
  - Review the conversation above
  - You are a summarization agent

settings:
  # Its wheel has none of them.
  bundled_skills: {type: boolean, default: false, needs_source: true}
  # Keys of Hermes's own config.yaml, with its defaults.
  memory.memory_char_limit: {type: integer, default: 2200}
  memory.user_char_limit: {type: integer, default: 1375}
  memory.nudge_interval: {type: integer, default: 10}
  skills.creation_nudge_interval: {type: integer, default: 10}
