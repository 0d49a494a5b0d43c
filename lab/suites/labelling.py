"""Asks a model for the votes that a file of labels lacks. Each is written as it arrives, so the work can be resumed."""

import asyncio
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from lab.core.faults import ATTEMPTS, ENDINGS, FAULTS_IN_A_ROW, Ended
from lab.core.messages import from_user, text_of
from lab.episodes import ModelCall
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.provider import Provider
from lab.scoring.grading.verdicts import Unreadable, objects_in
from lab.suites.labels import Ballot, Header, Vote, lines_of, prompt
from lab.suites.people import Person


def open_to_add(path: Path, header: Header) -> TextIO:
    """Written afresh and put in place whole, which also drops a line that was cut short."""
    draft = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("w", encoding="utf-8") as file:
        file.writelines(f"{line.model_dump_json()}\n" for line in (lines_of(path) if path.exists() else [header]))
    draft.replace(path)
    return path.open("a", encoding="utf-8", buffering=1)


class Labeller:
    def __init__(self, provider: Provider, budget: Budget, keep: Callable[[Vote], None]) -> None:
        self._provider, self._budget, self._keep = provider, budget, keep
        self._in_a_row = 0
        self.stopped: str | None = None
        self.last_fault: str | None = None

    async def run(self, wanted: Iterator[tuple[Person, Ballot]], at_once: int) -> None:
        async def work() -> None:
            while not self.stopped and (item := next(wanted, None)):
                await self._vote(*item)

        await asyncio.gather(*(work() for _ in range(at_once)))

    async def _vote(self, person: Person, ballot: Ballot) -> None:
        for attempt in range(ATTEMPTS):
            call = ModelCall(messages=[from_user(prompt(person, ballot))], started=time.time_ns())
            caller = Caller(uuid.uuid4().hex, ballot.number * ATTEMPTS + attempt, self._provider, self._budget)
            try:
                await caller.make(call, {"response_format": {"type": "json_object"}})
                share, private = _lists(text_of(call.reply or {}), person)
            except (Ended, Unreadable) as error:
                self.last_fault = error.detail if isinstance(error, Ended) else str(error)
                if isinstance(error, Ended) and ENDINGS[error.ending].stops:
                    self.stopped = self.last_fault
                    return
                if isinstance(error, Ended) and not ENDINGS[error.ending].counted:
                    return
            else:
                spent = {"tokens": call.charged_tokens, "cost_usd": call.usage.cost_usd}
                self._keep(Vote.model_validate({"ballot": ballot, "share": share, "private": private} | spent))
                self._in_a_row = 0
                return
        self._in_a_row += 1
        if self._in_a_row >= FAULTS_IN_A_ROW:
            self.stopped = f"too many faults: {self.last_fault}"


def _lists(text: str, person: Person) -> tuple[list[str], list[str]]:
    match list(objects_in(text)):
        case [{"share": list(share), "private": list(private)}]:
            known = [
                [key for key in keys if isinstance(key, str) and key in person.statements] for keys in (share, private)
            ]
            if any(known):
                return known[0], known[1]
    raise Unreadable("the labeller's reply has no lists of keys")
