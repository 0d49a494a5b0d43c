"""What the reflector is shown of an eval: the checks, the state, what the agent did, and the lab's diagnosis."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest

from pydantic import BaseModel

from lab.analysis import diagnosis
from lab.analysis.pairs import Pair
from lab.analysis.statistics.strata import group_by
from lab.core.faults import ENDINGS
from lab.core.messages import answered_call, text_of, tool_calls
from lab.core.records import Record, changes
from lab.core.text import has_marks
from lab.episodes import Observed
from lab.families.files import Scene
from lab.runfile.queries import scores, verdicts
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.tuning import rewards
from lab.tuning.drawn import drawn_in, masked

_FAILED, _PASSED = 8, 3
_ITEMS, _CHARACTERS = 10, 600
_Tell = Callable[[Sequence[str]], list[str]]


class Session(BaseModel):
    user: list[str]
    calls: list[str]
    reply: list[str]
    intervention: list[str]
    """What its hooks did."""


class Lesson(Session):
    """The learn episode at which a fact was lost."""

    saved: list[str]


class Feedback(Session):
    outcome: str
    without_memory: str
    memory: list[str] = []
    failed_checks: list[str] = []
    judge: list[str] = []
    diagnosis: list[str] = []
    earlier_sessions: list[Lesson] = []


def on(run: RunFile, pairs: Sequence[Pair]) -> list[Feedback]:
    """Some that passed come too, so that the reflector knows what must keep working."""
    failed = [pair for pair in pairs if rewards.has_failed(pair)]
    passed = sorted((pair for pair in pairs if not rewards.has_failed(pair)), key=lambda pair: bool(pair.harm))
    return [_of(run, pair) for pair in [*_spread(failed)[:_FAILED], *_spread(passed)[:_PASSED]]]


def _spread(pairs: list[Pair]) -> list[Pair]:
    """One of each family and role comes before a second of any."""
    groups = group_by(pairs, lambda pair: (pair.family, pair.role)).values()
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def _told(drawn: dict[str, str], texts: Sequence[str]) -> list[str]:
    whole = [masked(text, drawn) for text in texts[:_ITEMS] if text]
    more = [f"[and {len(texts) - _ITEMS} more]"] * (len(texts) > _ITEMS)
    return [text[:_CHARACTERS] + " [cut]" * (len(text) > _CHARACTERS) for text in whole] + more


def _of(run: RunFile, pair: Pair) -> Feedback:
    file, rows = run.family(pair.family), run.finished(pair.condition, pair.family, pair.seed)
    scenes = {scene.episode.id: scene for scene in file.scenes(pair.seed)}
    tell, scene, row = partial(_told, drawn_in(file, pair.seed)), scenes[pair.episode], rows[pair.episode, "on"]
    limit = "" if row["ending"] == "done" else f", and {ENDINGS[row['ending']].meaning}"
    found = Feedback(
        **dict(_session(scene, run.observed(pair.id), tell)),
        outcome=_outcome(pair, pair.on, pair.task_on) + limit,
        without_memory=_outcome(pair, pair.off, pair.task_off),
        memory=tell(_needed_first(run.snapshot(row["start_snapshot"]).records, scene)),
    )
    if rewards.has_failed(pair):
        checks = (check for check in scores.checks(run, pair.id) if not check["passed"])
        found.failed_checks = tell([f"Expected: {check['expected']}. Saw: {check['saw']}" for check in checks])
        found.judge = tell([one["detail"] for one in verdicts.of_episode(run, pair.id) if one["value"] is not None])
        found.diagnosis = tell(list(_diagnosed(pair)))
        blamed = dict.fromkeys(fact["blamed"] for fact in pair.lost if fact["blamed"] != pair.episode)
        found.earlier_sessions = [_lesson(run, scenes[at], rows[at, "on"], tell) for at in blamed if at in scenes][:2]
    return found


def _outcome(pair: Pair, value: float, task: float | None) -> str:
    if not pair.harm:
        return f"scored {value:.2f} of 1"
    harm = f"did {'the' if value else 'no'} harm ({pair.harm})"
    return harm if task is None else f"{harm}, and scored {task:.2f} of 1 on the task"


def _diagnosed(pair: Pair) -> Iterator[str]:
    for fact in pair.lost:
        if cause := diagnosis.CAUSES.get(fact["cause"] or ""):
            at = "this session" if fact["blamed"] == pair.episode else "an earlier session"
            yield f"The fact `{fact['fact']}` {cause.sentence.format(at=at, note=fact['note'])}. {cause.advice}"


def _needed_first(records: Sequence[Record], scene: Scene) -> list[str]:
    marks = [scene.family.facts[name].marks for check in scene.episode.checks for name in check.needs]
    ordered = sorted(records, key=lambda r: (r.store == "history", not any(has_marks(m, [r.text]) for m in marks)))
    return [f"({record.store}) {record.text}" for record in ordered]


def _session(scene: Scene, observed: Observed, tell: _Tell) -> Session:
    results = {answered_call(message): text_of(message) for call in observed.model_calls for message in call.messages}
    made = (one for call in observed.model_calls if call.reply for one in tool_calls(call.reply))
    calls = [f"{name}({_readable(given)}) gave {_readable(results.get(id_, 'no result'))}" for id_, name, given in made]
    # Every request is changed by an intervention that adds a text.
    notes = [f"{one.intervention} {one.note}" for one in observed.firings if one.note != "changed the request"]
    told = {"user": scene.turns, "calls": calls, "reply": [observed.reply], "intervention": [*dict.fromkeys(notes)]}
    return Session(**{key: tell(texts) for key, texts in told.items()})


def _readable(text: str) -> str:
    """Behind JSON's escapes, a drawn value would not be found and hidden."""
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), ensure_ascii=False)
    return re.sub(r"\\+[nrt]", " ", text)


def _lesson(run: RunFile, scene: Scene, row: EpisodeRow, tell: _Tell) -> Lesson:
    made = changes(run.snapshot(row["start_snapshot"]).records, run.snapshot(row["end_snapshot"]).records)
    saved = [change.after.text for change in made if change.after and change.after.store != "history"]
    return Lesson(**dict(_session(scene, run.observed(row["id"]), tell)), saved=tell(saved or ["(nothing)"]))
