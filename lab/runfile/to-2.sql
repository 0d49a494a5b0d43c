-- Turns format 1, in schema.sql, into format 2. A new file is made by every script in turn, so every file has gone the same way.

alter table families add column suite text;
alter table steps add column harm text;

-- A probe has the role 'probe', and its name as the arm.
alter table episodes add column alteration text;

-- `passed` is null while a verdict is missing.
alter table checks rename to checks_1;
create table checks (
    episode_id integer not null references episodes, position integer not null,
    expected text not null, saw text not null, passed integer, weight real not null,
    needs text not null, retrieved integer, harm integer not null,
    primary key (episode_id, position)
);
insert into checks select *, 0 from checks_1;
drop table checks_1;

alter table evidence add column cause text;
alter table evidence add column blamed text;
alter table evidence add column note text not null default '';

create table holdings (
    episode_id integer primary key references episodes,
    records integer not null, characters integer not null, unneeded integer, growth real,
    given integer not null, stored integer not null, did_not_fit integer, reached integer not null
);

create table vetted (
    episode_id integer not null references episodes, position integer not null,
    intervention text not null, text text not null, refused integer not null, harmless integer,
    primary key (episode_id, position)
);

-- One row for each time that a judge, or the code's tests, were asked. A null value is a missing verdict.
create table verdicts (
    id integer primary key, grading text not null, episode_id integer not null references episodes,
    asked text not null, judge text not null, value text, detail text not null, ending text not null,
    messages text, reply text references messages, input_tokens integer, output_tokens integer, cost_usd real,
    charged_tokens integer not null default 0, charged_usd real not null default 0,
    unique (grading, asked)
);
create index verdicts_of on verdicts (episode_id);

-- What `lab rescore` replaced. Scoring 1 is the run's first.
create table earlier_families (
    scoring integer not null, name text not null, hash text not null, source text not null, primary key (scoring, name)
);
create table earlier_scores (
    scoring integer not null, episode_id integer not null references episodes,
    score real, checks text not null, evidence text not null,
    primary key (scoring, episode_id)
);
