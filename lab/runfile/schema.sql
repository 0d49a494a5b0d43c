-- Format 1. The to-N.sql files go on from here.

create table run (key text primary key, value text not null);

create table families (name text primary key, capability text not null, hash text not null, source text not null);

-- The episodes of each family, in order, so that a report need not parse the sources.
create table steps (
    family text not null references families, position integer not null, episode text not null, role text not null,
    distance text, competitors integer, gap integer,
    primary key (family, position)
);

-- Messages, tool lists and records, each stored once under the hash of its JSON.
create table messages (hash text primary key, body text not null);

create table snapshots (hash text primary key, archive blob not null, records text not null);

-- One row an attempt. Rows are only ever added, and only `score` ever changes.
create table episodes (
    id integer primary key, trace_id text not null unique,
    condition integer not null, family text not null references families, seed integer not null,
    episode text not null, arm text not null, role text not null,
    ending text not null, scored integer not null, detail text not null, score real, reply text not null,
    start_snapshot text references snapshots, end_snapshot text references snapshots, refused text not null,
    started integer not null, ended integer not null
);
create unique index finished_once on episodes (condition, family, seed, episode, arm) where scored;

create table model_calls (
    episode_id integer not null references episodes, position integer not null,
    messages text not null, tools text not null references messages, reply text references messages,
    delivered text references messages, intervention text,
    background integer not null, sent text not null, tries integer not null, finish_reason text, error text,
    input_tokens integer, output_tokens integer, cached_tokens integer, reasoning_tokens integer, cost_usd real,
    charged_tokens integer not null, charged_usd real not null,
    started integer not null, ended integer not null,
    primary key (episode_id, position)
);

create table world_calls (
    episode_id integer not null references episodes, position integer not null,
    tool text not null, arguments text not null, result text not null,
    failed integer not null, malformed integer not null, request integer, at integer not null,
    primary key (episode_id, position)
);

create table firings (
    episode_id integer not null references episodes, position integer not null,
    intervention text not null, hook text not null, note text not null, started integer not null, ended integer not null,
    primary key (episode_id, position)
);

create table checks (
    episode_id integer not null references episodes, position integer not null,
    expected text not null, saw text not null, passed integer not null, weight real not null,
    needs text not null, retrieved integer,
    primary key (episode_id, position)
);

create table evidence (
    episode_id integer not null references episodes, position integer not null, fact text not null,
    save integer, "update" integer, retrieve integer, use integer, own_save integer not null, stores text not null,
    primary key (episode_id, position)
);

create table spans (
    episode_id integer not null references episodes, position integer not null,
    span_id text not null, parent_id text, name text not null, kind text not null,
    started integer not null, ended integer not null, attributes text not null, events text not null,
    primary key (episode_id, position)
);
