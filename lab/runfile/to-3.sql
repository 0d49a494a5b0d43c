-- Turns format 2 into format 3.

-- The question for a judge, where the rules could not read a text and no judge has answered yet.
alter table checks add column unclear text;
-- The call was right, and failed only by being made again.
alter table checks add column repeated integer not null default 0;
-- The kind of evidence that the stages rest on. Earlier formats knew only marks.
alter table evidence add column basis text;
update evidence set basis = 'marks' where save is not null;
