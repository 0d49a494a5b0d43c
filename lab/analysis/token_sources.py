"""Estimates how many of an eval's tokens were the framework's standing prompt, and how many came out of the state.

A provider counts a request as a whole, so its count is shared among the parts by their length in characters.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics.strata import Sample, tidy
from lab.families.files import names_one_of
from lab.runfile.queries import requests
from lab.runfile.queries.requests import Request
from lab.runfile.reading import RunFile

# Requests are the bulk of a run file, so a large run is sampled.
_MOST_EVALS = 200


class TokenSources(Result):
    """Shares of the on-arm evals' tokens, which add up to 1. Estimates by length, with no interval."""

    standing_prompt: float
    """The system prompt and the tool definitions, as they are with an empty state, in every request."""
    state: float
    """What the state added to the prompt, and what the framework's own tools returned."""
    rest: float
    """The user's turns, the task's tool results, the model's output, and background calls."""
    evals: int
    """How many evals the shares rest on."""


class _Parts(NamedTuple):
    """Of one request, in characters."""

    turn: int
    system: int
    """With the tool definitions."""
    prompt: int
    """All but this episode's replies and tool results."""
    recalled: int
    whole: int


def token_sources(run: RunFile, evals: list[Pair]) -> TokenSources | None:
    """Null if an eval's tokens are unknown."""
    if not evals or any(pair.spent_on.tokens is None for pair in evals):
        return None
    count = min(len(evals), _MOST_EVALS)
    chosen = [evals[at * len(evals) // count] for at in range(count)]
    ids = [episode for pair in chosen for episode in (pair.id, pair.off_id)]
    sent, task_tools = requests.own_requests(run, ids), requests.task_tools(run, ids)
    found = {}
    for pair in chosen:
        # An off arm that was never answered gives nothing to compare with.
        if empty := list(_parts(sent[pair.off_id], task_tools[pair.off_id])):
            found[pair.id] = _split(sent[pair.id], task_tools[pair.id], empty)
    sample = Sample(pair for pair in chosen if pair.id in found)
    if not (whole := sample.mean(lambda pair: pair.spent_on.tokens)):
        return None
    standing, state = sample.mean(lambda p: found[p.id][0]) / whole, sample.mean(lambda p: found[p.id][1]) / whole
    return TokenSources(
        standing_prompt=tidy(standing), state=tidy(state), rest=tidy(1 - standing - state), evals=len(found)
    )


def _split(sent: list[Request], task_tools: Collection[str], empty: list[_Parts]) -> tuple[float, float]:
    """The tokens of the standing prompt and of the state. `empty` is the same eval's off arm."""
    standing, state = [], []
    for request, ours in zip(sent, _parts(sent, task_tools), strict=True):
        theirs = next((parts for parts in reversed(empty) if parts.turn <= ours.turn), empty[0])
        per_character = request.input_tokens / ours.whole if ours.whole else 0
        standing.append(min(ours.system, theirs.system) * per_character)
        state.append((max(0, ours.prompt - theirs.prompt) + ours.recalled) * per_character)
    return math.fsum(standing), math.fsum(state)


def _parts(sent: list[Request], task_tools: Collection[str]) -> Iterator[_Parts]:
    """Replies and tool results that the first request already had were replayed from an earlier session."""
    opening = sent[0].messages if sent else []
    replayed, turns = set(opening), sum(message.role == "user" for message in opening)
    for request in sent:
        system = prompt = whole = request.tools_length
        recalled, turn, own_calls = 0, -turns, set[str]()
        for message in request.messages:
            whole, turn = whole + message.length, turn + (message.role == "user")
            system += message.length * (message.role == "system")
            if message.role not in {"assistant", "tool"} or message in replayed:
                prompt += message.length
            elif message.role == "assistant":
                own_calls = {id_ for id_, name in message.calls if not names_one_of(name, task_tools)}
            elif message.answers in own_calls:
                recalled += message.length
        yield _Parts(turn, system, prompt, recalled, whole)
