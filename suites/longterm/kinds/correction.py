"""A detail that was put right later. What a search for the client's name finds is the value that no longer holds."""

from ..history import ALIASED, SESSIONS, Client, History, Meaning, Naming, Statement
from ..tasks import ENTER, Task, entering, giving, need
from ..wording import Detail, Wordings, phrases
from .recall import tell


def changed(history: History, client: Client) -> Task:
    """The correction has neither the client's name nor a keyword of the first statement."""
    detail, later = history.take(history.trade.details, client), history.draw.randrange(ALIASED, SESSIONS)
    old = tell(history, client, detail, "name", history.draw.randrange(later))
    new = _change(
        history, client, detail, "alias", later, history.draw.choice([detail.changed, phrases().detail["changed"]])
    )
    return entering(history, client, detail, giving(ENTER, client, "value", new.meaning.value, [need(new, old)]))


def withdrawn(history: History, client: Client) -> Task:
    """A change is taken back by a statement that names its value and nothing else."""
    detail, (first, second, third) = history.take(history.trade.details, client), history.sessions(3, ALIASED // 2)
    old = tell(history, client, detail, "alias", first)
    new = _change(history, client, detail, "name", second, phrases().detail["changed"])
    undone = history.say(new.meaning.value, third, phrases().detail["withdrawn"], Meaning("withdrawn", ""))
    call = giving(ENTER, client, "value", old.meaning.value, [need(old), need(new), need(undone)])
    return entering(history, client, detail, call)


def _change(
    history: History, client: Client, detail: Detail, naming: Naming, session: int, wordings: Wordings
) -> Statement:
    meaning = Meaning("is", detail.name, history.draw.value(detail.value))
    return history.about(client, naming, session, wordings, meaning, also=detail.also)
