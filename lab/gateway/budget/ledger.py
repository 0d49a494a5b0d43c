"""One budget for a whole run. Each try reserves the most that it can spend, so the cap holds with many in flight."""

import asyncio
import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from typing import Protocol

from lab.gateway.budget.throttle import Throttle

# Over Ray a claim can arrive just after its owner has ended, but not this many endings later.
_REMEMBERED = 10_000


@dataclass(frozen=True)
class Claim:
    owner: str
    """The episode, so that a lost worker's claims can be released."""
    id: str
    input_tokens: int
    output_tokens: int
    price_in: float
    price_out: float
    address: str = ""
    """Claims on one address share its limit on calls in flight."""

    def cost(self, output_tokens: int) -> float:
        return (self.input_tokens * self.price_in + output_tokens * self.price_out) / 1e6


@dataclass(frozen=True)
class Load:
    """What a try showed of the provider's load."""

    answered: bool = False
    overloaded: bool = False
    wait: float = 0
    """Seconds for which it asked to be left alone."""


class Budget(Protocol):
    async def reserve(self, claim: Claim) -> int:
        """Waits its turn, and says how many output tokens the try may use. Zero means that the budget is spent."""

    async def settle(self, claim_id: str, tokens: int, cost: float, load: Load | None = None) -> None:
        """Ends a claim, whether it was granted or is still waiting."""


class Ledger:
    def __init__(self, tokens_left: float = math.inf, cost_left: float = math.inf) -> None:
        self._tokens, self._cost = tokens_left, cost_left
        self._spent_tokens, self._spent_cost = 0, 0.0
        self._waiting: dict[str, tuple[Claim, asyncio.Future[int]]] = {}
        self._held: dict[str, tuple[Claim, int]] = {}
        self._gone: OrderedDict[str, None] = OrderedDict()
        self._throttles: defaultdict[str, Throttle] = defaultdict(Throttle)

    async def reserve(self, claim: Claim) -> int:
        if claim.owner in self._gone:
            return 0
        granted: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._waiting[claim.id] = claim, granted
        self._admit()
        return await asyncio.shield(granted)

    async def settle(self, claim_id: str, tokens: int, cost: float, load: Load | None = None) -> None:
        self._release(claim_id, tokens, cost, load or Load())
        self._admit()

    async def abandon(self, owner: str) -> None:
        """Nobody will say what its calls in flight used, so they are charged all that they hold."""
        self._gone[owner] = None
        if len(self._gone) > _REMEMBERED:
            self._gone.popitem(last=False)
        for claim, _ in [waiting for waiting in self._waiting.values() if waiting[0].owner == owner]:
            self._release(claim.id, 0, 0, Load())
        for claim, granted in [held for held in self._held.values() if held[0].owner == owner]:
            self._release(claim.id, claim.input_tokens + granted, claim.cost(granted), Load())
        self._admit()

    async def spent(self) -> tuple[int, float]:
        """Tokens and dollars. A call in flight counts for all that it holds."""
        tokens, cost = self._holding()
        return self._spent_tokens + tokens, self._spent_cost + cost

    def _holding(self) -> tuple[int, float]:
        held = self._held.values()
        return sum(claim.input_tokens + out for claim, out in held), sum(claim.cost(out) for claim, out in held)

    def _release(self, claim_id: str, tokens: int, cost: float, load: Load) -> None:
        if waiting := self._waiting.pop(claim_id, None):
            waiting[1].set_result(0)
        elif held := self._held.pop(claim_id, None):
            self._spent_tokens += tokens
            self._spent_cost += cost
            throttle = self._throttles[held[0].address]
            throttle.leave(claim_id, load.answered, load.overloaded)
            if load.wait:
                throttle.pauses += 1
                asyncio.get_running_loop().call_later(load.wait, self._resume, throttle)

    def _resume(self, throttle: Throttle) -> None:
        throttle.pauses -= 1
        self._admit()

    def _admit(self) -> None:
        """Answers every waiting claim that can be answered, the oldest first."""
        if not self._waiting:
            return
        held_tokens, held_cost = self._holding()
        tokens, cost = self._tokens - self._spent_tokens - held_tokens, self._cost - self._spent_cost - held_cost
        for claim, answer in list(self._waiting.values()):
            throttle = self._throttles[claim.address]
            if not throttle.has_room:
                continue
            granted = _affordable(claim, tokens, cost)
            # Calls in flight seldom use all that they hold, so wait for them before cutting this one short.
            if granted < claim.output_tokens and self._held:
                continue
            del self._waiting[claim.id]
            answer.set_result(granted)
            if granted:
                self._held[claim.id] = claim, granted
                throttle.enter(claim.id)
                tokens, cost = tokens - claim.input_tokens - granted, cost - claim.cost(granted)


def _affordable(claim: Claim, tokens: float, cost: float) -> int:
    tokens, cost = tokens - claim.input_tokens, cost - claim.cost(0)
    by_cost = cost * 1e6 / claim.price_out if claim.price_out else math.copysign(math.inf, cost)
    return int(max(0, min(claim.output_tokens, tokens, by_cost)))
