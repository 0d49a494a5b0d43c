-- Turns format 2 into format 3.

-- The question for a judge, where the rules could not read a text and no judge has answered yet.
alter table checks add column unclear text;
-- The call was right, and failed only by being made again.
alter table checks add column repeated integer not null default 0;
-- The kind of evidence that the stages rest on. Earlier formats knew only marks.
alter table evidence add column basis text;
update evidence set basis = 'marks' where save is not null;

-- The settings before they took the provider's form, which a call must share to be reused.
alter table model_calls add column options text;
-- The run that answered in place of the provider, and how long the provider had taken.
alter table model_calls add column reused text;
alter table model_calls add column spared_seconds real not null default 0;
alter table model_calls add column cache_write_tokens integer;
-- Those of them that the cache keeps for an hour.
alter table model_calls add column hour_write_tokens integer;
alter table verdicts add column reused text;

-- The end of the framework's standard output and error, if it printed anything.
create table outputs (episode_id integer primary key references episodes, text text not null);

-- The compressed blocks of snapshots, each stored once.
create table blocks (id integer primary key, hash text not null unique, body blob not null);
-- The ids of the blocks that make up the archive, in order. Null in earlier formats, whose `archive` is whole.
alter table snapshots add column blocks text;

-- What an episode changed in its workspace, which the family holds. A file with no content was removed.
create table changed_files (
    episode_id integer not null references episodes, position integer not null,
    path text not null, content blob, executable integer not null,
    primary key (episode_id, position)
);

-- Model calls that belong to no episode, as when a search asks for a case. `subject` says what each was about.
create table queries (
    id text primary key, subject text not null, purpose text not null, asked_of text not null,
    ending text not null, detail text not null,
    messages text, reply text references messages, input_tokens integer, output_tokens integer, cost_usd real,
    charged_tokens integer not null default 0, charged_usd real not null default 0
);
-- What a schedule that adds its own work has decided so far, as JSON, so that it can be continued.
create table decisions (name text primary key, body text not null);
