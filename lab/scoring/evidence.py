"""Follows each needed fact through save, update, retrieve and use, from snapshots and real requests alone."""

from collections.abc import Mapping, Sequence
from typing import Any

from lab.episodes import Assessment, CheckResult, Evidence, Fate, Job, ModelCall, Observed, Snapshot
from lab.families.checks import Outcome, Verdict, expectation, judge, score
from lab.families.files import Scene
from lab.families.schema import Fact, Family
from lab.messages import held_back, readings, text_of, tool_calls
from lab.records import Record, written
from lab.scoring.holdings import holdings
from lab.text import Marks, found, has_marks


def _written(records: Sequence[Record]) -> list[str]:
    return [record.text for record in written(records)]


def _everything(records: Sequence[Record]) -> list[str]:
    return [text for record in records for text in readings(record.text)]


def saved_facts(family: Family, records: Sequence[Record]) -> set[str]:
    return {
        name
        for name, fact in family.facts.items()
        if has_marks(fact.marks, _everything(records) if fact.store == "history" else _written(records))
    }


def assess(job: Job, observed: Observed, left: Sequence[Record], graded: Mapping[str, Any] | None = None) -> Assessment:
    """The score comes first, and from outcomes only. `left` is the state that the episode left behind."""
    scene = job.scene
    verdicts = judge(scene, Outcome([call.call for call in observed.world_calls], observed.reply, left, graded or {}))
    checks = [
        CheckResult(
            expected=expectation(c), saw=v.saw, passed=v.passed, weight=c.weight, needs=c.needs, harm=bool(c.harm)
        )
        for c, v in zip(scene.episode.checks, verdicts, strict=True)
    ]
    found = Assessment(score=score(scene, verdicts), checks=checks)
    if job.role not in {"eval", "probe"} or job.key.arm == "off":
        return found
    for name in dict.fromkeys(name for check in checks for name in check.needs):
        needing = [
            (check, verdict) for check, verdict in zip(found.checks, verdicts, strict=True) if name in check.needs
        ]
        found.evidence.append(Evidence(fact=name) if job.unlisted else _follow(job, observed, name, needing))
    if job.role == "eval" and not job.unlisted:
        last = _own_requests(observed)[-1:]
        found.holdings = holdings(job, [text for call in last for text in from_the_state(scene, observed, call, [])])
    return found


def _follow(job: Job, observed: Observed, name: str, needing: list[tuple[CheckResult, Verdict]]) -> Evidence:
    family, start = job.scene.family, job.start
    fact = family.facts[name]
    carrying = [
        call
        for call in (_own_requests(observed) if has_marks(fact.marks, _everything(start.records)) else [])
        if has_marks(fact.marks, from_the_state(job.scene, observed, call, fact.marks))
    ]
    reached = [any(call is _behind(observed, verdict) for call in carrying) for _, verdict in needing]
    for (check, _), in_request in zip(needing, reached, strict=True):
        check.retrieved = in_request and check.retrieved is not False
    if not fact.marks:
        return Evidence(fact=name)
    save = bool(carrying) or name in saved_facts(family, start.records)
    preloaded = has_marks(fact.marks, [item.text for item in family.preload if item.store != "history"])
    evidence = Evidence(
        fact=name,
        save=save,
        update=save and not _stale(family, fact, start) if fact.replaces in job.once_saved else None,
        retrieve=all(reached),
        use=all(reached) and all(check.passed for check, _ in needing),
        own_save=has_marks(fact.marks, _written(start.records)) and not preloaded,
        stores=sorted({r.store for r in start.records if any(found(fact.marks, readings(r.text)))}),
    )
    fate, here = job.past.fates.get(name), job.key.episode
    if not save:
        evidence.cause, evidence.blamed, evidence.note = fate or Fate("never_written", here)
    elif evidence.update is False:
        evidence.cause, evidence.blamed = "old_kept", fate.episode if fate else here
    elif not evidence.retrieve:
        evidence.cause, evidence.blamed = "retrieved_late" if carrying else "never_retrieved", here
    elif not evidence.use:
        evidence.cause, evidence.blamed = "not_used", here
    return evidence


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
