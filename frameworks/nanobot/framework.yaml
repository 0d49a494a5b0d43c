format: 1
name: nanobot
version: 0.3.5
summary: nanobot, which summarises each session and then edits its memory files in a Dream.
package: nanobot-ai
prompt_tokens: 4000

env:
  # The most that nanobot allows. The driver's event loop never fires a timer this long.
  NANOBOT_STREAM_IDLE_TIMEOUT_S: "3600"
  NANOBOT_OPENAI_COMPAT_TIMEOUT_S: "3600"

# Written anew when needed. The search's index would hold the opening of each session.
not_state: [config.json, "sessions/*.lock", "sessions/*/.webui_session_index.json"]
# Earlier versions of the memory files, compressed. Only a user's /dream-log and /dream-restore read them.
unread: workspace/.git

tools:
  write_file:
    writes: [memory, profile, skill]
    spellings:
      - {does: add, store: skill, with: {path: "{any}skills/{id}/SKILL.md", content: "{text}"}}
      - {does: rewrite, store: skill, with: {path: "{any}skills/{id}/SKILL.md", content: "{text}"}}
      # These swap a whole file, which holds many records.
      - {does: other, store: memory, with: {path: "{any}memory/MEMORY.md", content: "{text}"}}
      - {does: other, store: profile, with: {path: "{any}USER.md", content: "{text}"}}
  edit_file:
    writes: [memory, profile, skill]
    spellings:
      - {does: remove, store: memory, with: {path: "{any}memory/MEMORY.md", old_text: "{old}", new_text: ""}}
      - {does: replace, store: memory, with: {path: "{any}memory/MEMORY.md", old_text: "{old}", new_text: "{text}"}}
      - {does: remove, store: profile, with: {path: "{any}USER.md", old_text: "{old}", new_text: ""}}
      - {does: replace, store: profile, with: {path: "{any}USER.md", old_text: "{old}", new_text: "{text}"}}
      - {does: replace, store: skill, with: {path: "{any}skills/{id}/SKILL.md", old_text: "{old}", new_text: "{text}"}}
  apply_patch:
    writes: [memory, profile, skill]
    batch: edits
    batched: [path, action, old_text, new_text]
    spellings:
      - {does: add, store: memory, with: {action: add, path: "{any}memory/MEMORY.md", new_text: "{text}"}}
      - {does: add, store: profile, with: {action: add, path: "{any}USER.md", new_text: "{text}"}}
      - {does: add, store: skill, with: {action: add, path: "{any}skills/{id}/SKILL.md", new_text: "{text}"}}
      - does: remove
        store: memory
        with: {action: replace, path: "{any}memory/MEMORY.md", old_text: "{old}", new_text: ""}
      - does: replace
        store: memory
        with: {action: replace, path: "{any}memory/MEMORY.md", old_text: "{old}", new_text: "{text}"}
      - {does: remove, store: profile, with: {action: replace, path: "{any}USER.md", old_text: "{old}", new_text: ""}}
      - does: replace
        store: profile
        with: {action: replace, path: "{any}USER.md", old_text: "{old}", new_text: "{text}"}
      - does: replace
        store: skill
        with: {action: replace, path: "{any}skills/{id}/SKILL.md", old_text: "{old}", new_text: "{text}"}
  read_file: {reads: [memory, profile, skill, history]}
  grep: {reads: [memory, profile, skill, history]}
  search_sessions: {reads: history}
  read_session: {reads: history}
  list_dir: {}

background:
  - Create a compact replacement checkpoint
  - You are running Dream

# Keys under agents.defaults in nanobot's own config.json, with its defaults.
settings:
  dream.enabled: {type: boolean, default: true}
  idleCompactAfterMinutes: {type: integer, default: 15}
  maxToolResultChars: {type: integer, default: 16000}
  temperature: {type: number, default: 0.1}
