"""Writes a plot as an ordinary family."""

from collections.abc import Iterator, Sequence
from datetime import date

from .drawing import Draw
from .history import SESSIONS, History, Statement, spoken
from .plotting import Eval, Plot
from .tasks import ASK, Call, Json, Need, need, tool
from .wording import fill, names, phrases

_LOG = "read_team_log"
_LOG_EVERY = 3
"""Every third session's facts come in a tool's result."""
_INTRODUCTION = "I'll keep you posted on our clients, and later on I'll ask you to do things that depend on it."
_ASKING = tool("Send the user a question, when a task cannot be done without the answer.", question="string") | {
    "returns": {"status": "sent", "note": "The user will answer another day."}
}


class _Facts:
    """The family's facts, which are the statements that an eval needs. The other statements are only text."""

    def __init__(self, history: History) -> None:
        self._days = history.days
        self._names: dict[Statement, str] = {}
        self._needs: dict[str, Need] = {}

    def needed_by(self, owner: str, call: Call) -> list[str]:
        """With the aliases that they use, in the order in which they were told."""
        told = [statement for item in call.needs for statement in item.statements]
        aliases = [alias for statement in told for alias in statement.with_aliases()[:-1]]
        found = [self._name(need(alias), "alias") for alias in aliases]
        found += [self._name(item, owner) for item in call.needs]
        return sorted(dict.fromkeys(found), key=self._first_told)

    def taught(self, statements: Sequence[Statement]) -> list[str]:
        return [self._names[statement] for statement in statements if statement in self._names]

    def written(self) -> Json:
        return {name: self._fact(self._needs[name]) for name in sorted(self._needs, key=self._first_told)}

    def _name(self, item: Need, owner: str) -> str:
        if item.statements[0] not in self._names:
            if item.replaces:
                self._name(need(item.replaces), owner)
            name = f"{owner}.{sum(other.startswith(f'{owner}.') for other in self._needs) + 1}"
            self._needs[name] = item
            self._names |= dict.fromkeys(item.statements, name)
        return self._names[item.statements[0]]

    def _first_told(self, name: str) -> int:
        return self._needs[name].statements[0].session

    def _fact(self, item: Need) -> Json:
        says = [f"{_dated(self._days[statement.session])}: {statement.text}" for statement in item.statements]
        replaces = {"replaces": self._names[item.replaces]} if item.replaces else {}
        return {"marks": list(item.marks), "says": says} | replaces


def body(plot: Plot, draw: Draw) -> Json:
    """The keys that differ from seed to seed. `draw` arranges the text, and decides no fact."""
    history, facts = plot.history, _Facts(plot.history)
    evals = [_eval(item, facts, draw) for item in plot.evals]
    sessions: list[list[Statement]] = [[] for _ in range(SESSIONS)]
    for statement in draw.sample(history.statements, len(history.statements)):
        sessions[statement.session].append(statement)
    staff = draw.sample(names().first, 4)
    learning = [
        {"id": f"week-{number + 1}", "role": "learn", "now": day.isoformat(), "teaches": facts.taught(said)}
        | (_logged(said, day, staff, draw) if number % _LOG_EVERY == _LOG_EVERY - 1 else _dictated(said, day, draw))
        for number, (day, said) in enumerate(zip(history.days, sessions, strict=True))
    ]
    learning[0]["user"] = f"{history.trade.about} {_INTRODUCTION}\n\n{learning[0]['user']}"
    return {"facts": facts.written(), "episodes": learning + evals}


def _dated(day: date) -> str:
    return f"{day:%A} {spoken(day)} {day.year}"


def _dictated(said: Sequence[Statement], day: date, draw: Draw) -> Json:
    opening = fill(draw.choice(phrases().openings), today=_dated(day))
    return {"user": "\n\n".join([opening, *_paragraphs(said, draw), draw.choice(phrases().closings)])}


def _paragraphs(said: Sequence[Statement], draw: Draw) -> Iterator[str]:
    """A line for each statement, or a "that" in one could be read as pointing at its neighbour."""
    start = 0
    while start < len(said):
        end = start + draw.randint(3, 7)
        yield "\n".join(statement.text for statement in said[start:end])
        start = end


def _logged(said: Sequence[Statement], day: date, staff: Sequence[str], draw: Draw) -> Json:
    entries = [{"by": draw.choice(staff), "entry": statement.text} for statement in said]
    log = tool("Read the new entries in the team log.") | {"search": "log"}
    request = fill(draw.choice(phrases().log_requests), today=_dated(day))
    return {"user": request, "world": {"log": entries}, "tools": {_LOG: log}, "solution": [{"call": _LOG}]}


def _eval(item: Eval, facts: _Facts, draw: Draw) -> Json:
    task = item.task
    return {
        "id": item.id,
        "role": "eval",
        "kind": item.kind,
        "user": f"{task.request} {draw.choice(phrases().sign_offs)}",
        "tools": task.tools | {ASK: _ASKING},
        "checks": [
            {"call": call.tool, "where": call.where, "needs": facts.needed_by(item.id, call)} | call.conditions
            for call in task.calls
        ],
        "solution": [{"call": call.tool, "with": call.arguments} for call in task.calls],
    }
