"""Gets the verdicts that a finished episode needs, from the judge and from the code's tests."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lab.core.faults import ENDINGS, Ended
from lab.core.messages import text_of
from lab.core.paths import without_this_machine
from lab.episodes import Graded, Grading, GradingResult, ModelCall
from lab.families.checks import CODE, is_a_test, tests_name, verdict_name
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.provider import Provider
from lab.gateway.reuse.lookup import Lookup
from lab.runfile.study import Judge
from lab.sandbox.build import Build
from lab.scoring.evidence import assess
from lab.scoring.grading import verdicts
from lab.scoring.grading.code.commands import CHECK_LIMITS, fresh, run_check
from lab.scoring.grading.code.execution import run_tests
from lab.scoring.grading.code.toolchains import Libraries, libraries_of
from lab.scoring.requests import answer
from lab.tracing.spans import trace_grading


@dataclass(frozen=True)
class Grader:
    judges: Mapping[int, tuple[Judge, Provider]]
    toolchains: Mapping[Libraries, Build]
    workbench: Build | None = None


async def grade(
    work: Grading, grader: Grader, budget: Budget, stop: asyncio.Future[Ended] | None = None
) -> GradingResult:
    """Always returns a result. A verdict that could not be had is missing from it."""
    result, started = GradingResult(id=work.id, trace_id=work.of.id, key=work.key), time.time_ns()
    task = asyncio.create_task(_ask_all(work, grader, budget, result))
    watched: list[asyncio.Future[Any]] = [task, stop] if stop else [task]
    await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
    if task.cancel():
        await asyncio.gather(task, return_exceptions=True)
        result.ending = "stopped"
    else:
        task.result()
    if work.judge == 0:
        given = {verdict.asked: verdict.value for verdict in result.verdicts if verdict.value is not None}
        result.assessment = assess(work.of, work.observed, work.left, work.known | given)
    result.spans = trace_grading(result, started)
    return result


def judge_of(work: Grading, asked: str, judges: Mapping[int, Judge]) -> str:
    return tests_name(work.of.scene.family) if is_a_test(asked) else judges[work.judge].label


async def _ask_all(work: Grading, grader: Grader, budget: Budget, result: GradingResult) -> None:
    family, judges = work.of.scene.family, {index: judge for index, (judge, _) in grader.judges.items()}
    for asked in work.asked:
        verdict = Graded(asked=asked, judge=judge_of(work, asked, judges))
        result.verdicts.append(verdict)
        try:
            if asked == CODE:
                assert family.program
                build = grader.toolchains[libraries_of(family.program)]
                verdict.value, verdict.detail = await run_tests(build, family.program, work.observed.reply)
            elif is_a_test(asked):
                assert grader.workbench
                scene, changes = work.of.scene, work.observed.changes
                check = next(check for check in scene.episode.checks if verdict_name(check) == asked)
                async with fresh(CHECK_LIMITS) as pool:
                    verdict.value, verdict.detail = await run_check(grader.workbench, pool, scene, check, changes)
            else:
                await _ask_judge(work, grader, budget, verdict)
        except Ended as ended:
            verdict.detail, stops = without_this_machine(ended.detail), ENDINGS[ended.ending].stops
            # A filter's refusal stands, or trying the other verdicts again would ask for this one too.
            if stops or result.ending != "filtered":
                result.ending = ended.ending if stops or ended.ending == "filtered" else "verdict"
                result.detail = verdict.detail
            if stops:
                return


async def _ask_judge(work: Grading, grader: Grader, budget: Budget, verdict: Graded) -> None:
    (judge, provider), scene = grader.judges[work.judge], work.of.scene
    observed = work.observed.model_copy(update={"reply": answer(work.observed, work.of.start.records)})
    messages = verdicts.request(verdict.asked, judge.rubrics, scene, observed)
    call = verdict.call = ModelCall(messages=messages, background=True, started=time.time_ns())
    # Its seed goes by the attempt alone, so that it tells nothing of the episode and a second try can differ.
    recorded = Lookup(work.reuse, work.key, provider.model, "The judge's call") if work.reuse else None
    caller = Caller(work.id, work.attempt - 1, provider, budget, recorded=recorded)
    await caller.make(call, {"response_format": {"type": "json_object"}})
    if call.reply is None:
        raise Ended("verdict", "the answer does not fit the judge's context")
    if call.finish_reason == "length":
        raise Ended("verdict", "the judge's reply was cut short. Give the judge a higher max_tokens")
    try:
        verdict.value, verdict.detail = verdicts.read(verdict.asked, text_of(call.reply), scene)
    except verdicts.Unreadable as error:
        raise Ended("verdict", str(error)) from None
