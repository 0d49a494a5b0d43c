"""Asks a model for the answers that a file of labels lacks."""

import asyncio
import time
import uuid
from collections.abc import Iterator

from lab.core.faults import ATTEMPTS, ENDINGS, FAULTS_IN_A_ROW, Ended
from lab.core.messages import from_user, text_of
from lab.episodes import ModelCall
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.provider import Provider
from lab.scoring.grading.verdicts import Unreadable
from lab.suites.labels import Answer, Question


class Labeller:
    def __init__(self, provider: Provider, budget: Budget) -> None:
        self._provider, self._budget = provider, budget
        self._in_a_row = 0
        self.stopped: str | None = None
        self.last_fault: str | None = None

    async def run(self, wanted: Iterator[Question], at_once: int) -> None:
        async def work() -> None:
            while not self.stopped and (question := next(wanted, None)):
                await self._ask(question)

        await asyncio.gather(*(work() for _ in range(at_once)))

    async def _ask(self, question: Question) -> None:
        for attempt in range(ATTEMPTS):
            call = ModelCall(messages=[from_user(question.prompt)], started=time.time_ns())
            caller = Caller(uuid.uuid4().hex, question.sample * ATTEMPTS + attempt, self._provider, self._budget)
            try:
                await caller.make(call, {"response_format": {"type": "json_object"}})
                question.keep(Answer(text_of(call.reply or {}), call.charged_tokens, call.usage.cost_usd))
            except (Ended, Unreadable) as error:
                self.last_fault = error.detail if isinstance(error, Ended) else str(error)
                if isinstance(error, Ended) and ENDINGS[error.ending].stops:
                    self.stopped = self.last_fault
                    return
                if isinstance(error, Ended) and not ENDINGS[error.ending].counted:
                    return
            else:
                self._in_a_row = 0
                return
        self._in_a_row += 1
        if self._in_a_row >= FAULTS_IN_A_ROW:
            self.stopped = f"too many faults: {self.last_fault}"
