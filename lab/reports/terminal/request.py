"""`lab trace --call`: one request, whole."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from lab.core.errors import BadInput
from lab.core.messages import offered
from lab.episodes import ModelCall
from lab.gateway.models import Model
from lab.gateway.provider.request import as_sent
from lab.gateway.provider.translated import PROTOCOL, by_responses
from lab.reports.terminal.console import counted
from lab.reports.terminal.trace import name_of, named
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.tracing import names

# JSON leaves these as they are, and a terminal would obey them.
_CONTROLS = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Shown(NamedTuple):
    body: str
    """JSON."""
    notes: list[str]


def request(run: RunFile, wanted: str, number: int) -> Shown:
    row = _only(run, wanted)
    calls, model = run.observed(row["id"]).model_calls, run.study.conditions[row["condition"]].model
    if number > len(calls):
        fix = f" Give --call a number from 1 to {len(calls)}." if calls else ""
        raise BadInput(f"{name_of(row)} made {counted(len(calls), 'model call')}.{fix}")
    if (call := calls[number - 1]).sent.get("operation") == names.EMBEDDINGS:
        raise BadInput(f"Call {number} asked for embeddings, and a run does not keep their texts. Choose another.")
    body = as_sent(model, call, _own_tools(run, row, call) if model.local_size else frozenset())
    text = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(body, indent=2, ensure_ascii=False))
    return Shown(text, list(_notes(model, call)))


def _only(run: RunFile, wanted: str) -> EpisodeRow:
    first, *others = named(run, wanted)
    if others:
        raise BadInput(
            f"--call takes one episode, and {wanted!r} matches {1 + len(others):,}. "
            f"Give a number, such as {first['id']}: `lab trace {run.path} {wanted}` lists them."
        )
    return first


def _own_tools(run: RunFile, row: EpisodeRow, call: ModelCall) -> frozenset[str]:
    scene = next(one for one in run.family(row["family"]).scenes(row["seed"]) if one.episode.id == row["episode"])
    return frozenset(tool.name for tool in offered(call.tools) if not scene.is_world_tool(tool.name))


def _notes(model: Model, call: ModelCall) -> Iterator[str]:
    if call.reused:
        yield f"This request was not sent: {call.reused} answered it."
    elif not call.tries:
        yield "This request was not sent: the episode ended first."
    if by_responses(model, (call.options or {}).get(PROTOCOL)):
        yield "LiteLLM made a Responses request of the messages and tools. This is chat's form."
    elif model.provider != "openai":
        yield f"LiteLLM put the messages and tools into the form that {model.provider} takes. This is OpenAI's form."
