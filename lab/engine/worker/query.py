"""Makes a model call that belongs to no episode, within the run's budget."""

import asyncio
import time
from typing import Any

from lab.core.faults import Ended
from lab.core.paths import without_this_machine
from lab.episodes import ModelCall, Query, QueryResult
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.provider import Provider


async def ask(work: Query, provider: Provider, budget: Budget, stop: asyncio.Future[Ended]) -> QueryResult:
    """Always returns a result. Reading the reply is left to the schedule that asked."""
    call = ModelCall(messages=work.messages, background=True, started=time.time_ns())
    result = QueryResult(id=work.id, key=work.key, to=work.to, call=call)
    task = asyncio.create_task(Caller(work.id, work.key.seed, provider, budget).make(call, {}))
    watched: list[asyncio.Future[Any]] = [task, stop]
    await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
    try:
        if task.cancel():
            await asyncio.gather(task, return_exceptions=True)
            raise Ended("stopped")
        task.result()
        if call.reply is None:
            raise Ended("request", f"the request does not fit the context of {provider.model.label}")
    except Ended as ended:
        result.ending, result.detail = ended.ending, without_this_machine(ended.detail)
    return result
