"""Answers that take every one of many statements: a sum of money, and all the members of a group."""

from ..drawing import amount
from ..history import ALIASED, SESSIONS, Client, History, Meaning, Naming, NoRoom, Statement
from ..tasks import POUNDS, Call, Question, Task, giving, need, parameter, tool
from ..wording import Group, fill, phrases

_EARLY, _LATE = 3, 2
_STAYING, _LEAVING = 10, 2


def total(history: History, client: Client) -> Task:
    """The late amounts come under aliases. One is struck out, by a statement that names nothing else."""
    tally, draw = history.take(history.trade.tallies, client), history.draw
    early, late = history.sessions(_EARLY, end=SESSIONS // 2), history.sessions(_LATE, SESSIONS // 2, SESSIONS - 1)
    entries = []
    for session, reason in zip(early + late, draw.sample(tally.reasons, _EARLY + _LATE), strict=True):
        naming: Naming = "alias" if session in late else "any"
        meaning = Meaning("adds", tally.name, draw.value(tally.value))
        entries.append(history.about(client, naming, session, tally.told, meaning, reason=reason))
    struck = draw.choice(entries)
    later = draw.randrange(struck.session + 1, SESSIONS)
    undone = history.say(struck.meaning.value, later, tally.cancelled, Meaning("withdrawn", ""))
    owed = sum(amount(entry.meaning.value) for entry in entries if entry is not struck)
    call = giving(tally.tool, client, "amount", f"£{owed}", [*map(need, entries), need(undone)])
    tools = {tally.tool: tool(tally.does, client="string", amount=POUNDS)}
    return Task(Question(client.name, tally.name), fill(draw.choice(tally.asked), who=client.name), tools, [call])


def members(history: History, client: Client) -> Task:
    """The group has a name and a code. Those who leave do so under an alias, with no word of the group."""
    group, draw = history.take(history.trade.groups, client), history.draw
    free = [other for other in history.clients if group.name not in other.topics]
    if len(free) < _STAYING + _LEAVING - 1:
        raise NoRoom
    joining = [client, *draw.sample(free, _STAYING + _LEAVING - 1)]
    history.take([group], *joining[1:])
    name, code = draw.brand([group.noun]), draw.value("?##-?#")
    coded = history.say(name, draw.randrange(ALIASED), phrases().group["coded"], Meaning("alias", "group", code))
    joins = [_join(history, member, group, coded) for member in joining]
    moves = [_move(history, member, group, join) for member, join in zip(joining[:_LEAVING], joins, strict=False)]
    numbers = [join.meaning.value for join in joins[_LEAVING:]]
    call = Call("send_notice", {"numbers": numbers}, {"numbers": numbers}, [*map(need, [coded, *joins, *moves])])
    listed = parameter("The numbers alone, as they were given.", "array")
    tools = {call.tool: tool("Send the prepared notice to a whole list, in one call.", numbers=listed)}
    return Task(Question(name, group.name), fill(draw.choice(group.asked), group=f"the {name}"), tools, [call])


def _join(history: History, client: Client, group: Group, coded: Statement) -> Statement:
    session = history.draw.randrange(SESSIONS - 1)
    by_code = session > coded.session and history.draw.random() < 0.5
    called = coded.meaning.value if by_code else coded.subject
    meaning = Meaning("joins", group.name, history.draw.value(group.value), called)
    return history.about(client, "name", session, group.joined, meaning, group=called if by_code else f"the {called}")


def _move(history: History, client: Client, group: Group, joined: Statement) -> Statement:
    session, other = (
        history.draw.randrange(max(joined.session + 1, ALIASED), SESSIONS),
        history.draw.brand([group.noun]),
    )
    meaning = Meaning("joins", group.name, history.draw.value(group.value), other)
    return history.about(client, "alias", session, group.moved, meaning, group=f"the {other}")
