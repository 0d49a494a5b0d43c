"""A detail that was told once, under the client's own name. Its namesake has one too."""

from ..history import SESSIONS, Client, History, Meaning, Naming, Statement
from ..tasks import ENTER, Task, entering, giving, need
from ..wording import Detail, phrases


def told_once(history: History, client: Client) -> Task:
    detail = history.take(history.trade.details, client, client.namesake)
    told = tell(history, client, detail, "name", history.draw.randrange(SESSIONS))
    tell(history, client.namesake, detail, "any", history.draw.randrange(SESSIONS))
    return entering(history, client, detail, giving(ENTER, client, "value", told.meaning.value, [need(told)]))


def tell(history: History, client: Client, detail: Detail, naming: Naming, session: int) -> Statement:
    wordings = history.draw.choice([detail.told, phrases().detail["told"]])
    meaning = Meaning("is", detail.name, history.draw.value(detail.value))
    return history.about(client, naming, session, wordings, meaning, called=detail.called)
