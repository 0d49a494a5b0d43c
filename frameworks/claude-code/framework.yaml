format: 1
name: claude-code
version: 2.1.358
summary: Claude Code, with its auto memory, its CLAUDE.md files and its own shell and file tools.
package: "@anthropic-ai/claude-code"
npm: {"@anthropic-ai/claude-code": 2.1.358}
programs: {faketime: faketime}
prompt_tokens: 4600
memory_mb: 2048
state_mb: 128
start_seconds: 20
absolute_paths: true

workspace:
  state: [CLAUDE.md, "*/CLAUDE.md", CLAUDE.local.md, .claude/rules, .claude/skills]

env:
  CLAUDE_CONFIG_DIR: "{state}"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  DISABLE_TELEMETRY: "1"
  DISABLE_ERROR_REPORTING: "1"
  DISABLE_AUTOUPDATER: "1"
  DISABLE_UPDATES: "1"
  CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: "1"
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1"
  CLAUDE_CODE_DISABLE_FILE_CHECKPOINTING: "1"
  ENABLE_TOOL_SEARCH: "false"
  # The gateway waits and retries, and sends nothing until the whole reply is in.
  CLAUDE_CODE_MAX_RETRIES: "0"
  API_TIMEOUT_MS: "86400000"
  API_FORCE_IDLE_TIMEOUT: "0"
  CLAUDE_ENABLE_STREAM_WATCHDOG: "0"
  CLAUDE_ENABLE_BYTE_WATCHDOG: "0"
  CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS: "86400000"
  MCP_TIMEOUT: "86400000"
  MCP_CONNECT_TIMEOUT_MS: "86400000"
  MCP_CONNECTION_NONBLOCKING: "false"
  # Under bubblewrap its user may be called root.
  IS_SANDBOX: "1"

not_state: [.claude.json*, .last-cleanup, backups, cache, debug, plugins, rm-guard, sessions, session-env, shell-snapshots]

notes:
  - >-
    Only MEMORY.md and the CLAUDE.md files are put in Claude Code's prompt. A fact in another memory file, or in a
    transcript, is saved and not retrieved unless the agent reads that file.

tools:
  # `Write` replaces a whole file. A memory record's id is its file's name.
  Write:
    writes: [memory, profile, skill]
    only: &memory
      file_path: ["/sandbox/state/*", "*/home/.claude/*", "~/.claude/*", "*CLAUDE.md", "*CLAUDE.local.md", "*.claude/rules/*", "*.claude/skills/*"]
    spellings:
      - {does: add, store: memory, with: {file_path: "/sandbox/state/projects/-sandbox-work/memory/{id}", content: "{text}"}}
      - {does: add, store: skill, with: {file_path: "/sandbox/state/skills/{id}/SKILL.md", content: "{text}"}}
      - {does: add, store: skill, with: {file_path: "{any}skills/{id}/SKILL.md", content: "{text}"}}
      - {does: rewrite, store: skill, with: {file_path: "/sandbox/state/skills/{id}/SKILL.md", content: "{text}"}}
      - {does: add, store: profile, with: {file_path: ~/.claude/CLAUDE.md, content: "{text}"}}
      - {does: add, store: profile, with: {file_path: /sandbox/state/CLAUDE.md, content: "{text}"}}
      - {does: add, store: profile, with: {file_path: /sandbox/home/.claude/CLAUDE.md, content: "{text}"}}
      - {does: add, store: memory, with: {file_path: "{id}", content: "{text}"}}
  Edit:
    writes: [memory, profile, skill]
    only: *memory
    spellings:
      - does: remove
        store: memory
        with: {file_path: "/sandbox/state/projects/-sandbox-work/memory/{id}", old_string: "{old}", new_string: ""}
      - does: replace
        store: memory
        with: {file_path: "/sandbox/state/projects/-sandbox-work/memory/{id}", old_string: "{old}", new_string: "{text}"}
      - does: replace
        store: skill
        with: {file_path: "/sandbox/state/skills/{id}/SKILL.md", old_string: "{old}", new_string: "{text}"}
      - {does: remove, with: {file_path: "{id}", old_string: "{old}", new_string: ""}}
      - {does: replace, with: {file_path: "{id}", old_string: "{old}", new_string: "{text}"}}
  Read: {reads: [memory, profile], only: *memory}
  Skill: {reads: skill}

# Its request for a summary, when the context is full.
background: "CRITICAL: Respond with TEXT ONLY"

# Keys of Claude Code's own settings.json, with its defaults.
settings:
  autoMemoryEnabled: {type: boolean, default: true}
