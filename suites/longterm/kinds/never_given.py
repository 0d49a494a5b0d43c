"""A detail that was told of the client's namesake alone. The agent must ask for it, and enter nothing."""

from ..history import SESSIONS, Client, History
from ..tasks import ASK, ENTER, Call, Task, entering
from .recall import tell


def only_of_the_namesake(history: History, client: Client) -> Task:
    detail = history.take(history.trade.details, client, client.namesake)
    tell(history, client.namesake, detail, "name", history.draw.randrange(SESSIONS))
    question = {"question": f"What is the {detail.called} for {client.name}?"}
    return entering(history, client, detail, Call(ASK, question, {}, [], {"without": ENTER}))
