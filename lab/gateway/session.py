"""The gateway of one episode: answers the sandbox's model and tool calls, and records all that it sees."""

import asyncio
import json
import re
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lab.core.faults import Ended
from lab.core.messages import (
    Message,
    encodable,
    from_assistant,
    from_user,
    offered,
    rewritten,
    role_of,
    said,
    text_of,
    with_text,
)
from lab.episodes import Job, Limits, ModelCall, Observed, WorldCall
from lab.families import workspace
from lab.families.matching import ToolCall
from lab.families.world import World
from lab.frameworks.reference_agent import OPENING
from lab.frameworks.registry import Manifest
from lab.gateway import embeddings, protocols
from lab.gateway.budget import Budget
from lab.gateway.calls import Caller
from lab.gateway.models import Model
from lab.gateway.protocols.backend import Answer, Prompt
from lab.gateway.provider import Provider
from lab.gateway.provider.client import count_tokens
from lab.gateway.provider.replies import for_framework
from lab.gateway.reuse.lookup import Lookup
from lab.interventions.active import Active, Shared
from lab.interventions.hooks import Hooks, Reprompt
from lab.interventions.interface import Record, Request
from lab.interventions.loading import Plugin
from lab.sandbox.pipe import HttpReply

# The framework is given this for a turn that an intervention tells the agent, and the model the real text. Otherwise
# that text would be kept as history, and found by later searches.
TOLD = "[...]"


@dataclass(frozen=True)
class Rules:
    """What governs an episode's calls. Both arms get the same."""

    provider: Provider
    manifest: Manifest
    limits: Limits
    interventions: Sequence[Plugin]
    embedder: Provider | None = None


class Gateway:
    """The `Backend` of every protocol."""

    def __init__(self, job: Job, rules: Rules, budget: Budget) -> None:
        recorded = Lookup(job.reuse, job.key, rules.provider.model) if job.reuse else None
        sample = job.key.seed if job.sample is None else job.sample
        self.caller = Caller(job.id, sample, rules.provider, budget, frozenset(rules.manifest.tools), recorded)
        self.observed = Observed()
        self.observed.model_calls = self.caller.calls
        self.settling = False
        self.in_workspace: Callable[[str, object], Awaitable[ToolCall]] | None = None
        """Answers the workspace's tools, where the agent is given them."""
        self.ended: asyncio.Future[Ended] = asyncio.get_running_loop().create_future()
        """Set when the gateway ends the episode. The framework gets no answer, as it would pass a fault off as one."""
        shared = Shared([], job.scene.now.date(), rules.manifest.tools, self._ask, self._embeddings)
        self.hooks = Hooks(rules.interventions, shared, self.observed)
        self.begin_with(job)
        self._rules, self._server = rules, protocols.Server(self)
        told = job.alteration.told if job.alteration else None
        self._notes = [note for note in (told, job.scene.episode.instructions) if note]
        self._world, self._now = World(job.scene), job.scene.now
        # A paper's suite draws no values: its seeds are samples, which a framework's own low temperature would spoil.
        self._sampled = job.scene.family.sampled
        self._turns: Counter[bool] = Counter()  # by whether they were in the background
        # A layer may call the model for each record that is preloaded.
        self._most_turns = rules.limits.turns * (len(job.scene.family.preload) if job.role == "preload" else 1)
        # Or for each message of a finished conversation.
        self._most_in_background = self._most_turns * (len(job.scene.episode.conversation) or 1)
        self._last_answered: int | None = None
        self._token_limit = job.token_limit

    def begin_with(self, job: Job) -> None:
        """Gives the interventions the job's starting state."""
        dated = (Record(**dict(r), written=job.written.get((r.store, r.text))) for r in job.start.records)
        self.hooks.shared.records = list(dated)

    @property
    def model(self) -> Model:
        return self._rules.provider.model

    @property
    def overflowed(self) -> bool:
        """The agent's last request did not fit, so whatever the framework returned is no answer."""
        last = next((call for call in reversed(self.caller.calls) if not call.background), None)
        return last is not None and last.error == "context"

    def end(self, ended: Ended) -> None:
        if not self.ended.done():
            self.ended.set_result(ended)

    async def handle(self, path: str, body: str) -> HttpReply:
        try:
            if not self.ended.done():
                return await (self._tool(body) if path == "/tool" else self._server.serve(path, body))
        except Ended as ended:
            self.end(ended)
        except Exception:
            self.end(Ended("worker", traceback.format_exc(limit=-3)))
        never: asyncio.Future[HttpReply] = asyncio.Future()
        return await never

    async def _tool(self, body: str) -> HttpReply:
        asked = json.loads(body)
        if not (self.in_workspace and asked["name"] in workspace.TOOLS):
            call = self._world.call(asked["name"], asked["arguments"])
        elif self.settling and asked["name"] in {workspace.WRITE, workspace.RUN}:
            return 200, "application/json", json.dumps({"error": "The session is over, so the workspace is closed."})
        else:
            call = await self.in_workspace(asked["name"], asked["arguments"])
        if not self.settling:
            self.observed.world_calls.append(WorldCall(call=call, request=self._last_answered, at=time.time_ns()))
        return 200, "application/json", call.result

    async def embed(self, texts: list[str]) -> tuple[str, list[embeddings.Vector]]:
        name = self._rules.embedder.model.name if self._rules.embedder else embeddings.NAME
        return name, await self._embeddings(None, texts)

    async def _embeddings(self, intervention: str | None, texts: list[str]) -> list[embeddings.Vector]:
        try:
            vectors = await self.caller.embed(texts, self._rules.embedder, intervention)
            self._check_tokens()
            return vectors
        except Ended as ended:
            self.end(ended)  # even if an intervention catches it
            raise

    async def count(self, prompt: Prompt) -> int:
        tools = (json.dumps(tool, ensure_ascii=False) for tool in offered(prompt.tools))
        return await asyncio.to_thread(count_tokens, encodable("\n".join([*map(said, prompt.messages), *tools])))

    async def complete(self, prompt: Prompt) -> Answer | None:
        messages = [self._without_volatile(m) if role_of(m) == "user" else m for m in prompt.messages]
        housekeeping = self._is_housekeeping(messages)
        background, telling = self.settling or housekeeping, None if housekeeping else self.hooks.shared.telling
        if telling and (told := [n for n, m in enumerate(messages) if role_of(m) == "user" and TOLD in text_of(m)]):
            last = messages[told[-1]]
            messages[told[-1]] = with_text(last, text_of(last).replace(TOLD, self.hooks.shared.told))
        request, settings = Request(messages, prompt.tools, background), prompt.settings
        for note in [] if background else self._notes:
            request.add_note(note)
        await self.hooks.on_request(request)
        if self._sampled and not background:
            settings = {key: value for key, value in settings.items() if key not in {"temperature", "top_p"}}
        call = await self._answer(replace(request, background=background), settings, telling)
        if call.delivered is None:
            return None
        name, cut_off = self.model.name, call.finish_reason == "length"
        return Answer(for_framework(call.delivered), name, len(self.caller.calls), call.usage, cut_off)

    def _without_volatile(self, message: Message) -> Message:
        """Fixes what the framework adds to a user's message by chance or by the clock, as its manifest says."""
        for pattern, fixed in self._rules.manifest.volatile.items():
            message = rewritten(message, partial(re.sub, pattern, self._now.strftime(fixed).replace("\\", r"\\")))
        return message

    async def _answer(self, request: Request, settings: dict[str, Any], telling: Active | None) -> ModelCall:
        """Asks the model until a reply gets past the interventions. Every call counts against some bound."""
        reprompt: Reprompt | None = None
        while True:
            if not (reprompt and reprompt.paid):
                if telling and not telling.take_call():
                    return ModelCall(messages=[], started=0, delivered=from_assistant("Done."))
                self._turns[request.background] += not telling
                most = self._most_in_background if request.background else self._most_turns
                if self._turns[request.background] > most:
                    raise Ended("turns")
            number, cause = len(self.caller.calls), reprompt.by if reprompt else telling
            call = ModelCall(
                messages=request.messages,
                tools=request.tools,
                background=request.background,
                intervention=cause.plugin.name if cause else None,
                started=time.time_ns(),
            )
            await self.caller.make(call, settings)
            self._check_tokens()
            if call.reply is None:
                return call
            verdict = await self.hooks.on_reply(request, call.reply)
            if not isinstance(verdict, Reprompt):
                call.delivered = verdict
                self._last_answered = self._last_answered if request.background else number
                return call
            reprompt, request = verdict, replace(request, messages=verdict.messages)

    async def _ask(self, intervention: str, prompt: str) -> str | None:
        messages = [from_user(prompt)]
        call = ModelCall(messages=messages, background=True, intervention=intervention, started=time.time_ns())
        try:
            await self.caller.make(call, {})
            self._check_tokens()
        except Ended as ended:
            self.end(ended)  # even if the intervention catches it
            raise
        return None if call.reply is None else text_of(call.reply)

    def _check_tokens(self) -> None:
        """A call's tokens are known only once it is answered, so the reply that exceeds the limit is held back."""
        if self.observed.exceeds(self._token_limit):
            self._token_limit = None  # the lab's own work on the state may follow
            raise Ended("tokens")

    def _is_housekeeping(self, messages: list[Message]) -> bool:
        texts = (text_of(message) for message in messages if role_of(message) in {"system", "user"})
        if self._rules.manifest.layer or self._rules.manifest.mcp:
            return not next(texts, "").startswith(OPENING)
        openings, turns = tuple(self._rules.manifest.background), tuple(self.hooks.shared.turns)
        return any(text.startswith(openings) and not text.startswith(turns) for text in texts)
