"""All that the page shows of one family and seed under one condition: its timeline and its episodes."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from lab.analysis.pairs import evidence
from lab.analysis.statistics.strata import Row
from lab.core.faults import ENDINGS
from lab.core.records import Change, Record, changes
from lab.core.text import spellings
from lab.episodes import Span
from lab.families.files import FamilyFile, Scene
from lab.reports.viewer.conversation import Conversation, marks_of, pieces
from lab.runfile.queries import scores, verdicts
from lab.runfile.queries.episodes import attempts
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.scoring.chain import steps, taught_by
from lab.scoring.evidence import saved_facts
from lab.tracing.spans import in_order

_SHOWN = ("id", "trace_id", "episode", "arm", "role", "ending", "scored", "detail", "score")


def cluster(run: RunFile, condition: int, family: str, seed: int) -> Row:
    file = run.family(family)
    scenes, finished = file.scenes(seed), run.finished(condition, family, seed)
    by_name = {name: scene for name, _, scene in steps(scenes)}
    episodes = [_episode(run, file, by_name[row["episode"]], row) for row in attempts(run, condition, family, seed)]
    drawn, timeline = scenes[0].family, []
    listed = "records" not in run.study.conditions[condition].unsupported
    for step in steps(scenes):
        name, role, scene = step
        entry: Row = {"episode": name, "role": role, "teaches": sorted(taught_by(step)), "changes": None, "holds": None}
        if role != "preload":
            entry |= {"user": scene.episode.user, "date": scene.now.date().isoformat(), "harm": scene.episode.harm}
        if role in {"preload", "learn"} and listed and (row := finished.get((name, "on"))):
            before, after = (run.snapshot(digest).records for digest in (row["start_snapshot"], row["end_snapshot"]))
            entry["changes"] = [_change(change, marks_of(scene)) for change in changes(before, after)]
            entry |= {"holds": sorted(saved_facts(drawn, after)), "records": len(after)}
        timeline.append(entry)
    facts = {
        name: {"marks": [list(spellings(mark)) for mark in fact.marks], "replaces": fact.replaces}
        for name, fact in drawn.facts.items()
    }
    return {"hash": file.hash, "summary": drawn.summary, "facts": facts, "timeline": timeline, "episodes": episodes}


def _episode(run: RunFile, file: FamilyFile, scene: Scene, row: EpisodeRow) -> Row:
    alteration = json.loads(row["alteration"] or "{}")
    if alteration.get("drawn"):
        scene = file.scene(alteration["drawn"], row["episode"])
    start, observed, marks = run.snapshot(row["start_snapshot"]).records, run.observed(row["id"]), marks_of(scene)
    return {key: value for key, value in row.items() if key in _SHOWN} | {
        "meaning": ENDINGS[row["ending"]].meaning,
        "reply": row["reply"],
        "state": [_record(record, marks) for record in start],
        "altered": [_record(Record(**record), marks) for record in alteration.get("changed", [])],
        "refused": json.loads(row["refused"]),
        "turns": list(Conversation(scene, start, observed).turns()),
        "world": [
            {"tool": c.call.tool, "arguments": c.call.arguments, "result": c.call.result} for c in observed.world_calls
        ],
        "firings": [firing.model_dump(include={"intervention", "hook", "note"}) for firing in observed.firings],
        "checks": [{**check, "needs": json.loads(check["needs"])} for check in scores.checks(run, row["id"])],
        "evidence": [
            fact | {"stores": json.loads(fact["stores"]), "unexplained": fact["save"] is None}
            for fact in evidence(run, row["id"])
        ],
        "verdicts": verdicts.of_episode(run, row["id"]),
        "spans": [_span(span, row["started"]) for span in sorted(run.spans(row["id"]), key=in_order)],
    }


def _record(record: Record, marks: Sequence[re.Pattern[str]]) -> Row:
    return {"store": record.store, "text": pieces(record.text, marks)}


def _change(change: Change, marks: Sequence[re.Pattern[str]]) -> Row:
    if not (change.before and change.after):
        record = change.after or change.before
        assert record
        return _record(record, marks) | {"kind": "saved" if change.after else "deleted"}
    old, new = (re.findall(r"\s+|\S+", record.text) for record in (change.before, change.after))
    words = []
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        sides = [("same", old[a:b])] if kind == "equal" else [("del", old[a:b]), ("ins", new[c:d])]
        words += [(side, "".join(text)) for side, text in sides if text]
    return {"store": change.after.store, "kind": "updated", "words": words}


def _span(span: Span, began: int) -> Row:
    """In milliseconds from the episode's start: the page's numbers cannot hold nanoseconds since 1970."""
    times = {"start": (span.started - began) / 1e6, "length": (span.ended - span.started) / 1e6}
    about = {key: value for key, value in span.attributes.items() if key != "lab.input.messages"}
    return {"id": span.span_id, "parent": span.parent_id, "name": span.name, "attributes": about} | times
