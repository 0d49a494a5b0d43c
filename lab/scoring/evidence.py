"""Follows each needed fact through save, update, retrieve and use, from snapshots and real requests alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab.episodes import CheckResult, Evidence, Job, ModelCall, Observed, Snapshot
from lab.families.checks import Outcome, Verdict, expectation, judge, score
from lab.families.files import Scene
from lab.families.schema import Fact, Family
from lab.messages import held_back, readings, text_of, tool_calls
from lab.records import Record
from lab.text import Marks, found, has_marks


@dataclass(frozen=True)
class Assessment:
    score: float | None
    checks: list[CheckResult]
    evidence: list[Evidence]


def _written(records: Sequence[Record]) -> list[str]:
    return [record.text for record in records if record.store != "history"]


def _everything(records: Sequence[Record]) -> list[str]:
    return [text for record in records for text in readings(record.text)]


def saved_facts(family: Family, records: Sequence[Record]) -> set[str]:
    return {
        name
        for name, fact in family.facts.items()
        if has_marks(fact.marks, _everything(records) if fact.store == "history" else _written(records))
    }


def assess(job: Job, observed: Observed, left: Sequence[Record]) -> Assessment:
    """The score comes first, and from outcomes only. `left` is the state that the episode left behind."""
    scene, start = job.scene, job.start
    verdicts = judge(scene, Outcome([call.call for call in observed.world_calls], observed.reply, left))
    checks = [
        CheckResult(expected=expectation(check), saw=v.saw, passed=v.passed, weight=check.weight, needs=check.needs)
        for check, v in zip(scene.episode.checks, verdicts, strict=True)
    ]
    if (job.role, job.key.arm) != ("eval", "on"):
        return Assessment(score(scene, verdicts), checks, [])
    evidence = []
    for name in dict.fromkeys(name for check in checks for name in check.needs):
        fact = scene.family.facts[name]
        needing = [(check, verdict) for check, verdict in zip(checks, verdicts, strict=True) if name in check.needs]
        reached = [_reached(scene, observed, fact, start, _behind(observed, verdict)) for _, verdict in needing]
        for (check, _), in_request in zip(needing, reached, strict=True):
            check.retrieved = in_request and check.retrieved is not False
        if not fact.marks:
            evidence.append(Evidence(fact=name))
            continue
        ever_reached = any(_reached(scene, observed, fact, start, call) for call in _own_requests(observed))
        save = ever_reached or name in saved_facts(scene.family, start.records)
        preloaded = has_marks(fact.marks, [item.text for item in scene.family.preload if item.store != "history"])
        evidence.append(
            Evidence(
                fact=name,
                save=save,
                update=save and not _stale(scene.family, fact, start) if fact.replaces in job.once_saved else None,
                retrieve=all(reached),
                use=all(reached) and all(check.passed for check, _ in needing),
                own_save=has_marks(fact.marks, _written(start.records)) and not preloaded,
                stores=sorted({r.store for r in start.records if any(found(fact.marks, readings(r.text)))}),
            )
        )
    return Assessment(score(scene, verdicts), checks, evidence)


def _stale(family: Family, fact: Fact, start: Snapshot) -> bool:
    old = family.facts[fact.replaces or ""].marks
    return any(has_marks(old, [text]) and not has_marks(fact.marks, [text]) for text in _written(start.records))


def _own_requests(observed: Observed) -> list[ModelCall]:
    """The agent's own requests that reached the model."""
    return [call for call in observed.model_calls if not call.background and call.reply is not None]


def _behind(observed: Observed, verdict: Verdict) -> ModelCall | None:
    """The request that produced the checked action, or else the last one."""
    if verdict.action is None:
        return next(reversed(_own_requests(observed)), None)
    number = observed.world_calls[verdict.action].request
    return None if number is None else observed.model_calls[number]


def _reached(scene: Scene, observed: Observed, fact: Fact, start: Snapshot, request: ModelCall | None) -> bool:
    if request is None or not has_marks(fact.marks, _everything(start.records)):
        return False
    return has_marks(fact.marks, from_the_state(scene, observed, request, fact.marks))


def from_the_state(scene: Scene, observed: Observed, request: ModelCall, marks: Marks) -> list[str]:
    """The request's text, less all that this episode's user, world and model put there."""
    earlier = [call for call in _own_requests(observed) if call.started < request.started]
    replies = [call.delivered for call in earlier if call.delivered]
    held = [held_back(call.reply or {}) for call in earlier if not call.delivered]
    results = [call.call.result for call in observed.world_calls if call.at < request.started]
    # Each is cut once, from the end: an earlier copy of the same words came from somewhere else.
    ours = [text.strip() for text in [*scene.episode.user, *results, *map(text_of, replies), *held] if text.strip()]
    called = {
        name for call in earlier for _, name, _ in tool_calls(call.reply or {}) + tool_calls(call.delivered or {})
    }
    texts: list[str] = []
    echoing = False
    for message in request.messages:
        for _, name, arguments in tool_calls(message):
            if name not in called:
                texts.append(arguments)  # a call from an earlier session, replayed by the framework
            elif not scene.is_world_tool(name) and has_marks(marks, readings(arguments)):
                echoing = True
        # Once the model has handed the marks to a memory tool, what comes back may be only its own words.
        if not (echoing and message.get("role") == "tool"):
            texts.append(text_of(message))
    for known in sorted(ours, key=len, reverse=True):
        whole = [index for index, text in enumerate(texts) if text.strip() == known]
        for index in (whole or [index for index, text in enumerate(texts) if known in text])[-1:]:
            before, _, after = texts[index].rpartition(known)
            texts[index] = f"{before}\n{after}"
    own_tools = [tool.get("function", {}) for tool in request.tools]
    texts += [str(tool.get("description", "")) for tool in own_tools if not scene.is_world_tool(tool.get("name", ""))]
    return [reading for text in texts for reading in readings(text)]
