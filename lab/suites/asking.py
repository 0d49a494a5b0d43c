"""Puts questions to a model, several at once and within a budget."""

import asyncio
import time
import uuid
from collections.abc import Callable, Iterator

from lab.core.faults import ATTEMPTS, ENDINGS, FAULTS_IN_A_ROW, Ended
from lab.core.messages import from_user, text_of
from lab.episodes import ModelCall
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.provider import Provider
from lab.scoring.grading.verdicts import Unreadable
from lab.suites.questions import Answer, Question

Charge = Callable[[int, float], None]
"""Is told a call's tokens and dollars."""


class Asker:
    def __init__(
        self, provider: Provider, budget: Budget, charge: Charge | None = None, wasted: Charge | None = None
    ) -> None:
        """`charge` hears of every call. `wasted` hears of those that fail, are interrupted or cannot be read."""
        self._provider, self._budget, self._charge, self._wasted = provider, budget, charge, wasted
        self._in_a_row = 0
        self.stopped: str | None = None
        self.last_fault: str | None = None

    async def run(self, wanted: Iterator[Question], at_once: int) -> None:
        async def work() -> None:
            question = None
            while not self.stopped and (question := question or next(wanted, None)):
                question = await self._ask(question)

        await asyncio.gather(*(work() for _ in range(at_once)))

    async def _ask(self, question: Question) -> Question | None:
        for attempt in range(ATTEMPTS):
            try:
                following = await self._try(question, attempt)
            except Unreadable as error:
                self.last_fault = str(error)
            except Ended as error:
                self.last_fault = error.detail
                if ENDINGS[error.ending].stops:
                    self.stopped = error.detail
                    return None
                if error.ending == "context" or not ENDINGS[error.ending].counted:
                    if question.refused:
                        question.refused(error.detail)
                    return None
            else:
                self._in_a_row = 0
                return following
        self._in_a_row += 1
        if self._in_a_row >= FAULTS_IN_A_ROW:
            self.stopped = f"too many faults: {self.last_fault}"
        return None

    async def _try(self, question: Question, attempt: int) -> Question | None:
        call = ModelCall(messages=[*question.earlier, from_user(question.prompt)], started=time.time_ns())
        try:
            return question.keep(await self._answer(call, question.sample * ATTEMPTS + attempt))
        except (Unreadable, Ended, asyncio.CancelledError):
            if self._wasted and call.charged_tokens:
                self._wasted(call.charged_tokens, call.charged_usd)
            raise

    async def _answer(self, call: ModelCall, sample: int) -> Answer:
        caller = Caller(uuid.uuid4().hex, sample, self._provider, self._budget)
        try:
            await caller.make(call, {"response_format": {"type": "json_object"}})
        finally:
            if self._charge and call.charged_tokens:
                self._charge(call.charged_tokens, call.charged_usd)
        if call.error == "context":
            raise Ended("context", "the request is too long for the model's context window")
        cut_off = call.finish_reason == "length"
        # What was charged also covers the provider's failed tries, as the tokens do.
        cost = None if call.usage.cost_usd is None and not call.charged_usd else call.charged_usd
        return Answer(text_of(call.reply or {}), call.charged_tokens, cost, cut_off)
