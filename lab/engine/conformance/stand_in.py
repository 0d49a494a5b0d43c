"""A scripted model for any framework. All that it knows of one comes from the manifest."""

import asyncio
import json
from typing import Any

from lab.core.faults import Ended
from lab.core.messages import Call, from_assistant, offered, text_of, tool_calls
from lab.engine.conformance.scenes import ARGUMENTS, FACT, FATAL, REPLY, TOOL, TOPIC
from lab.episodes import Job, ModelCall
from lab.frameworks.own_tools import OwnTools, Write, spell
from lab.frameworks.registry import Manifest
from lab.gateway.models import Model
from lab.gateway.provider import Provider

# An instant answer would hide background work that nothing waits for, and a client that gives up.
_BACKGROUND_SECONDS = 0.2
_FAILING_SECONDS = 1.0


class StandIn(Provider):
    """For one session: calls each reading tool, saves the fact if it is told one, calls the world, and replies."""

    def __init__(self, model: Model, manifest: Manifest, job: Job) -> None:
        super().__init__(model, None)
        self._scene, self._reading = job.scene, OwnTools(manifest.tools).reading()
        self._called: set[str] = set()
        # Where an id is a file's path, only the framework knows one that it reads.
        place = next((record.id for record in job.start.records if record.store == "memory" and record.id), TOPIC)
        self._save = spell(manifest.tools, Write(action="add", store="memory", text=FACT, id=place))
        self.saved = False

    async def complete(self, call: ModelCall, options: dict[str, Any], own_tools: frozenset[str]) -> None:
        reply = from_assistant(REPLY)
        if call.background:
            await asyncio.sleep(_BACKGROUND_SECONDS)
            reply = from_assistant("Nothing to add.")
        elif any(FATAL in text_of(message) for message in call.messages):
            await asyncio.sleep(_FAILING_SECONDS)
            raise Ended("provider", "The scripted model failed, as it was meant to.")
        elif chosen := self._next({tool.name: tool.parameters for tool in offered(call.tools)}):
            reply = from_assistant(None, [Call(f"call_{call.started}", chosen[0], json.dumps(chosen[1]))])
        call.tries, call.reply, call.finish_reason = 1, reply, "tool_calls" if tool_calls(reply) else "stop"

    def _next(self, schemas: dict[str, dict[str, Any]]) -> tuple[str, dict[str, Any]] | None:
        for name in self._reading:
            if name in schemas and name not in self._called:
                self._called.add(name)
                return name, _about_the_topic(schemas[name])
        # Before the world's tool: a framework may distrust what is saved after a tool's result.
        if self._save and self._save[0] in schemas and not self.saved and FACT in self._scene.episode.user[0]:
            self.saved = True
            return self._save
        for name in schemas:
            if self._scene.is_world_tool(name) and TOOL not in self._called:
                self._called.add(TOOL)
                return name, ARGUMENTS
        return None


def _about_the_topic(schema: dict[str, Any]) -> dict[str, Any]:
    """The topic is a word of every record, and the skill's name."""
    properties = schema.get("properties") or {}
    wanted = [name for name in properties if name == "query" or name in (schema.get("required") or [])]
    return {name: [TOPIC] if properties[name].get("type") == "array" else TOPIC for name in wanted}
