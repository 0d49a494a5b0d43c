"""Two steps in order, each with an exception that was told later under an alias. One or both apply to the task."""

from ..history import ALIASED, Client, History, Meaning
from ..tasks import POUNDS, Call, Need, Question, Task, giving, need, parameter, tool
from ..wording import fill, phrases

_CODE = "F?-####"
_APPROVE, _FILE = "request_approval", "file_item"


def with_exceptions(history: History, client: Client) -> Task:
    procedure, draw, said = history.take(history.trade.procedures, client), history.draw, phrases().procedure
    topic, (thing, synonym), case = procedure.name, procedure.things, draw.choice(procedure.cases)
    person, code, limit = draw.value("person"), draw.value(_CODE), draw.randrange(300, 3000, 50)
    later = draw.sample(history.sessions(2, ALIASED), 2)
    meaning = Meaning("steps", topic, person, code)
    base = history.about(
        client, "name", draw.randrange(min(later)), said["told"], meaning, thing=thing, person=person, code=code
    )
    meaning = Meaning("above", topic, draw.value("person"), str(limit))
    above = history.about(client, "alias", later[0], said["above"], meaning, thing=synonym, limit=f"£{limit:,}")
    meaning = Meaning("special", topic, draw.value(_CODE), case.rule)
    special = history.about(client, "alias", later[1], said["special"], meaning, thing=synonym, case=case.rule)

    is_above, is_special = draw.choice([(True, True), (True, False), (False, True)])
    size = limit + draw.randrange(10, 250, 5) * (1 if is_above else -1)
    steps = Need([base], [person, code])
    approval = giving(
        _APPROVE, client, "approver", above.meaning.value if is_above else person, [steps, *[need(above)] * is_above]
    )
    filing = giving(
        _FILE, client, "code", special.meaning.value if is_special else code, [steps, *[need(special)] * is_special]
    )
    # The filing counts only after the right approval, so it needs what that does.
    after = {"after": {"call": _APPROVE, "where": approval.where}}
    filing = Call(_FILE, filing.arguments | {"amount": size}, filing.where, [*approval.needs, *filing.needs[1:]], after)
    circumstance = case.met if is_special else case.unmet
    request = fill(draw.choice(said["asked"]), thing=thing, who=client.name, amount=f"£{size:,}", case=circumstance)
    tools = {
        _FILE: tool(f"File a {thing}.", client="string", amount=POUNDS, code=parameter("The filing code alone.")),
        _APPROVE: tool(f"Have a {thing} approved.", client="string", approver=parameter("The full name alone."))
        | {"returns": {"status": "approved"}},
    }
    question = Question(client.name, topic, (str(size), case.rule if is_special else ""))
    return Task(question, request, tools, [approval, filing])
