format: 1
name: pgvector
version: 0.8.1
summary: The reference agent with Postgres and pgvector as its memory. Each turn is kept as it was said, and found by meaning.
conda: [postgresql==18.6, pgvector==0.8.1]
prompt_tokens: 300
embeddings: true

# An empty cluster takes most of the default limit.
state_mb: 96
start_seconds: 10

# For the layer, and for psql in `lab replay --shell`.
env: {PGHOST: 127.0.0.1, PGUSER: lab, PGDATABASE: postgres, PGDATA: "{state}/postgres"}

services:
  postgres:
    setup: [initdb, --username=lab, --auth=trust, --no-locale, --encoding=UTF8, --wal-segsize=1, --no-sync]
    command:
      - postgres
      - --listen_addresses=127.0.0.1
      - --unix_socket_directories=
      - --shared_buffers=16MB
      - --min_wal_size=2MB
      - --max_wal_size=8MB
      - --fsync=off
      # It would copy texts into the planner's statistics, where a probe cannot change them.
      - --autovacuum=off
    ready: [pg_isready]
    stop_signal: SIGINT  # the fast shutdown, which ends with a checkpoint

# The log holds old text, and no query reads it.
unread: postgres/pg_wal
