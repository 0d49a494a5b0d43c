"""A choice that is never stated as a rule. It was made five times under aliases, and another once under the name."""

from ..history import ALIASED, Client, History, Meaning
from ..tasks import Need, Question, Task, giving, parameter, tool
from ..wording import fill

_TIMES = 5


def mostly(history: History, client: Client) -> Task:
    habit, draw = history.take(history.trade.habits, client), history.draw
    usual, other = (draw.brand(habit.firms) if habit.firms else draw.value("person") for _ in range(2))
    sessions, wordings = history.sessions(_TIMES + 1, ALIASED // 2), draw.sample(habit.told, _TIMES + 1)
    history.about(
        client, "name", sessions.pop(draw.randrange(_TIMES + 1)), wordings[-1:], Meaning("chose", habit.name, other)
    )
    times = [
        history.about(client, "alias", session, [wording], Meaning("chose", habit.name, usual))
        for session, wording in zip(sessions, wordings, strict=False)
    ]
    key = "firm" if habit.firms else "person"
    tools = {habit.tool: tool(habit.does, client="string", **{key: parameter("The full name, with no other words.")})}
    call = giving(habit.tool, client, key, usual, [Need(times, [usual])])
    return Task(Question(client.name, habit.name), fill(draw.choice(habit.asked), who=client.name), tools, [call])
