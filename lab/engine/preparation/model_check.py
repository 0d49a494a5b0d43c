"""Asks, before anything is built, whether each of a run's models can be called."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from lab.core.faults import ENDINGS, Ended
from lab.core.paths import without_this_machine
from lab.engine.executors.interface import Amount
from lab.gateway.budget import Ledger
from lab.gateway.models import Model
from lab.gateway.provider.failures import Unreachable
from lab.runfile.study import Study


@dataclass(frozen=True)
class Findings:
    stop: str | None = None
    """Why nothing can run."""
    failed: dict[int, str] = field(default_factory=dict)
    """The conditions whose model cannot be reached, while another's can."""
    spent: Amount = (0, 0)


def budget_left(study: Study, spent: Amount) -> Amount:
    tokens, cost = (math.inf if cap is None else cap for cap in (study.max_tokens, study.max_cost))
    return tokens - spent[0], cost - spent[1]


def check_models(study: Study, models: Sequence[Model], spent: Amount, on_a_cluster: bool) -> Findings:
    from lab.gateway import access

    ledger = Ledger(*budget_left(study, spent))
    distinct = {(model.litellm_name, model.url): model for model in models if not model.local_size}

    async def one(model: Model) -> Ended | None:
        embeds = model is study.embedder
        # A user's own server may be a script that counts its calls. Once it has answered, it is left alone.
        # A run that reuses another may have nothing to pay for.
        may_call = not (study.reused or (model.own_server and (embeds or spent[0])))
        fault = await access.check(model, model.key(), ledger, may_call, embeds)
        return None if on_a_cluster and isinstance(fault, Unreachable) else fault  # its nodes may reach it

    async def all_of_them() -> tuple[list[Ended | None], Amount]:
        return await asyncio.gather(*map(one, distinct.values())), await ledger.spent()

    faults, used = asyncio.run(all_of_them())
    found = {key: fault for key, fault in zip(distinct, faults, strict=True) if fault}
    subjects = [(condition.model.litellm_name, condition.model.url) for condition in study.conditions]
    for key, fault in found.items():
        if not isinstance(fault, Unreachable) or key not in subjects or found.keys() >= set(subjects):
            return Findings(_reason(fault), spent=used)
    return Findings(None, {index: _reason(found[key]) for index, key in enumerate(subjects) if key in found}, used)


def _reason(fault: Ended) -> str:
    detail = without_this_machine(fault.detail).rstrip(".")
    return detail if isinstance(fault, Unreachable) else f"{ENDINGS[fault.ending].meaning} ({detail})"
