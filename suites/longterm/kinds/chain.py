"""A phone number that takes three statements to reach, each from another session."""

from ..drawing import spellings
from ..history import ALIASED, Client, History, Meaning, Naming, Statement
from ..tasks import Call, Question, Task, need, parameter, tool
from ..wording import Link, fill, phrases


def through_a_contact(history: History, client: Client) -> Task:
    """From the client to a firm, to the contact there, to that person's number."""
    link, (first, second, third) = history.take(history.trade.links, client), history.sessions(3)
    firm = _firm(history, client, link, "name", first)
    contact = _next(history, firm, second, "contact", "person")
    return _ringing(history, client, link, [firm, contact, _next(history, contact, third, "direct_line", "phone")])


def through_an_alias(history: History, client: Client) -> Task:
    """From the client to its alias, to a firm, to the firm's number."""
    link, (first, second) = history.take(history.trade.links, client), history.sessions(2, ALIASED)
    firm = _firm(history, client, link, "alias", first)
    return _ringing(history, client, link, [firm, _next(history, firm, second, "firm_line", "phone")])


def _firm(history: History, client: Client, link: Link, naming: Naming, session: int) -> Statement:
    return history.about(client, naming, session, link.told, Meaning("is", link.name, history.draw.brand(link.firms)))


def _next(history: History, last: Statement, session: int, phrase: str, shape: str) -> Statement:
    meaning = Meaning("is", shape, history.draw.value(shape))
    return history.say(last.meaning.value, session, phrases().link[phrase], meaning)


def _ringing(history: History, client: Client, link: Link, chain: list[Statement]) -> Task:
    number = chain[-1].meaning.value
    request = fill(history.draw.choice(phrases().link["asked"]), role=link.role.format(who=client.name))
    call = Call("place_call", {"number": number}, {"number": {"one_of": spellings(number)}}, list(map(need, chain)))
    tools = {call.tool: tool("Dial a number and put the user through.", number=parameter("With no country code."))}
    return Task(Question(client.name, link.name), request, tools, [call])
