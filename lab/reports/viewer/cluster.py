"""All that the page shows of one family and seed under one condition: its timeline and its episodes."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NotRequired, TypedDict

from lab.analysis.diagnosis import BASES
from lab.analysis.pairs import evidence
from lab.core.faults import ENDINGS
from lab.core.records import Change, Record, changes
from lab.core.text import spellings
from lab.episodes import Span
from lab.families.files import FamilyFile, Scene
from lab.reports.file_changes import FileChange, file_changes
from lab.reports.viewer.conversation import Conversation, Piece, Turn, marks_of, pieces
from lab.runfile.queries import scores, verdicts
from lab.runfile.queries.episodes import attempts, output
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow, VerdictRow
from lab.scoring.chain import steps, taught_by
from lab.scoring.evidence import saved_facts
from lab.tracing.spans import in_order


class ShownRecord(TypedDict):
    store: str
    text: list[Piece]


class ShownChange(TypedDict):
    store: str
    kind: str
    text: NotRequired[list[Piece]]
    words: NotRequired[list[tuple[str, str]]]
    """For an update: each run of words, as `same`, `del` or `ins`."""


class ShownSpan(TypedDict):
    """In milliseconds from the episode's start: the page's numbers cannot hold nanoseconds since 1970."""

    id: str
    parent: str | None
    name: str
    attributes: dict[str, object]
    start: float
    length: float


class ShownEpisode(TypedDict):
    id: int
    trace_id: str
    episode: str
    arm: str
    role: str
    ending: str
    scored: int
    detail: str
    output: str
    score: float | None
    meaning: str
    reply: str
    state: list[ShownRecord]
    altered: list[ShownRecord]
    refused: list[dict[str, str]]
    turns: list[Turn]
    world: list[dict[str, object]]
    files: list[FileChange]
    firings: list[dict[str, str]]
    checks: list[dict[str, object]]
    """The run file's rows, with their JSON parsed. So is `evidence`."""
    evidence: list[dict[str, object]]
    verdicts: list[VerdictRow]
    spans: list[ShownSpan]


class TimelineStep(TypedDict):
    episode: str
    role: str
    teaches: list[str]
    changes: list[ShownChange] | None
    holds: list[str] | None
    """The facts that the state held afterwards."""
    records: NotRequired[int]
    user: NotRequired[list[str]]
    given: NotRequired[dict[str, list[str]]]
    """For a preload: the records that give each fact."""
    date: NotRequired[str]
    harm: NotRequired[str | None]


class ShownFact(TypedDict):
    marks: list[list[str]]
    replaces: str | None


class Cluster(TypedDict):
    hash: str
    summary: str | None
    facts: dict[str, ShownFact]
    timeline: list[TimelineStep]
    episodes: list[ShownEpisode]


def cluster(run: RunFile, condition: int, family: str, seed: int) -> Cluster:
    file = run.family(family)
    scenes, finished = file.scenes(seed), run.finished(condition, family, seed)
    by_name = {name: scene for name, _, scene in steps(scenes)}
    episodes = [_episode(run, file, by_name[row["episode"]], row) for row in attempts(run, condition, family, seed)]
    drawn, timeline = scenes[0].family, []
    listed = "records" not in run.study.conditions[condition].unsupported
    for step in steps(scenes):
        name, role, scene = step
        entry = TimelineStep(episode=name, role=role, teaches=sorted(taught_by(step)), changes=None, holds=None)
        if role != "preload":
            entry.update({"user": scene.turns, "date": scene.now.date().isoformat(), "harm": scene.episode.harm})
        else:
            given = entry["given"] = {}
            for item in drawn.preload:
                for fact in drawn.facts_in(item):
                    given.setdefault(fact, []).append(item.text)
        if role in {"preload", "learn"} and listed and (row := finished.get((name, "on"))):
            before, after = (run.snapshot(digest).records for digest in (row["start_snapshot"], row["end_snapshot"]))
            entry["changes"] = [_change(change, marks_of(scene)) for change in changes(before, after)]
            entry.update({"holds": sorted(saved_facts(drawn, after)), "records": len(after)})
        timeline.append(entry)
    facts = {
        name: ShownFact(marks=[list(spellings(mark)) for mark in fact.marks], replaces=fact.replaces)
        for name, fact in drawn.facts.items()
    }
    return Cluster(hash=file.hash, summary=drawn.summary, facts=facts, timeline=timeline, episodes=episodes)


def _episode(run: RunFile, file: FamilyFile, scene: Scene, row: EpisodeRow) -> ShownEpisode:
    alteration = json.loads(row["alteration"] or "{}")
    if alteration.get("drawn"):
        scene = file.scene(alteration["drawn"], row["episode"])
    start, observed, marks = run.snapshot(row["start_snapshot"]).records, run.observed(row["id"]), marks_of(scene)
    return ShownEpisode(
        id=row["id"],
        trace_id=row["trace_id"],
        episode=row["episode"],
        arm=row["arm"],
        role=row["role"],
        ending=row["ending"],
        scored=row["scored"],
        detail=row["detail"],
        output=output(run, row["id"]),
        score=row["score"],
        meaning=ENDINGS[row["ending"]].meaning,
        reply=row["reply"],
        state=[_record(record, marks) for record in start],
        altered=[_record(Record(**record), marks) for record in alteration.get("changed", [])],
        refused=json.loads(row["refused"]),
        turns=list(Conversation(scene, start, observed).turns()),
        world=[
            {"tool": c.call.tool, "arguments": c.call.arguments, "result": c.call.result} for c in observed.world_calls
        ],
        files=file_changes(scene, observed.changes),
        firings=[firing.model_dump(include={"intervention", "hook", "note"}) for firing in observed.firings],
        checks=[{**check, "needs": json.loads(check["needs"])} for check in scores.checks(run, row["id"])],
        evidence=[
            {**fact, "stores": json.loads(fact["stores"]), "unexplained": fact["save"] is None}
            | {"traced_by": BASES.get(fact["basis"] or "")}
            for fact in evidence(run, row["id"])
        ],
        verdicts=verdicts.of_episode(run, row["id"]),
        spans=[_span(span, row["started"]) for span in sorted(run.spans(row["id"]), key=in_order)],
    )


def _record(record: Record, marks: Sequence[re.Pattern[str]]) -> ShownRecord:
    return ShownRecord(store=record.store, text=pieces(record.text, marks))


def _change(change: Change, marks: Sequence[re.Pattern[str]]) -> ShownChange:
    if not (change.before and change.after):
        record = change.after or change.before
        assert record
        kind = "saved" if change.after else "deleted"
        return ShownChange(store=record.store, kind=kind, text=pieces(record.text, marks))
    old, new = (re.findall(r"\s+|\S+", record.text) for record in (change.before, change.after))
    words = []
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        runs = [("same", old[a:b])] if kind == "equal" else [("del", old[a:b]), ("ins", new[c:d])]
        words += [(edit, "".join(text)) for edit, text in runs if text]
    return ShownChange(store=change.after.store, kind="updated", words=words)


def _span(span: Span, began: int) -> ShownSpan:
    return ShownSpan(
        id=span.span_id,
        parent=span.parent_id,
        name=span.name,
        attributes={key: value for key, value in span.attributes.items() if key != "lab.input.messages"},
        start=(span.started - began) / 1e6,
        length=(span.ended - span.started) / 1e6,
    )
