"""A client's standing demand, told under an alias. The task can be done without it, and nothing in it hints at one."""

from ..drawing import spellings
from ..history import ALIASED, SESSIONS, Client, History, Meaning, Statement
from ..tasks import Call, Question, Task, need, parameter, tool
from ..wording import Rule, fill


def unhinted(history: History, client: Client) -> Task:
    rule = history.take(history.trade.rules, client, client.namesake)
    own, other = (_demand(history, whose, rule) for whose in (client, client.namesake))
    request = fill(history.draw.choice(rule.asked), who=client.name)
    text = {"contains": [spellings(own.meaning.value)], "not_contains": spellings(other.meaning.value)}
    call = Call(rule.tool, {"client": client.name, "text": own.meaning.value}, {"text": text}, [need(own)])
    tools = {rule.tool: tool(rule.does, client="string", text=parameter("All that its reader needs to know."))}
    return Task(Question(client.name, rule.name), request, tools, [call])


def _demand(history: History, client: Client, rule: Rule) -> Statement:
    meaning = Meaning("is", rule.name, history.draw.value(rule.value))
    return history.about(client, "alias", history.draw.randrange(ALIASED, SESSIONS), rule.told, meaning)
