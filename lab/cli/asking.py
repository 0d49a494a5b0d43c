"""What the commands share that call a model outside any episode. They import it when they run."""

import asyncio
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import typer

from lab.cli.invocation import Invocation
from lab.gateway.budget import Ledger
from lab.gateway.models import Model
from lab.gateway.provider import Provider
from lab.reports.terminal.console import say
from lab.runfile.study import require_price
from lab.suites.asking import Asker, Charge
from lab.suites.questions import Question


class Ending(NamedTuple):
    reason: str | None
    interrupted: bool = False

    def unfinished(self, left: str, invocation: Invocation) -> NoReturn:
        say(f"{left} ({self.reason}). To continue: {shlex.join(['lab', *invocation.arguments])}")
        raise typer.Exit(130 if self.interrupted else 3)


@dataclass(frozen=True)
class BudgetedModel:
    """The limits are for the whole job, however often it is continued."""

    model: Model
    max_tokens: int | None
    max_cost: float | None

    def __post_init__(self) -> None:
        if self.max_cost is not None:
            require_price(self.model)

    def ask(
        self,
        questions: Iterator[Question],
        spent: tuple[int, float],
        at_once: int,
        charge: Charge | None = None,
        wasted: Charge | None = None,
    ) -> Ending:
        caps = zip((self.max_tokens, self.max_cost), spent, strict=True)
        ledger = Ledger(*(math.inf if cap is None else cap - used for cap, used in caps))
        asker = Asker(Provider(self.model, self.model.key()), ledger, charge, wasted)
        try:
            asyncio.run(asker.run(questions, at_once))
        except KeyboardInterrupt:
            return Ending("Ctrl-C", interrupted=True)
        return Ending(asker.stopped or asker.last_fault)
