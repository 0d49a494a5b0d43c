"""A price that changed three times. A change may be announced ahead or backdated, and the task names a day between."""

from datetime import date, timedelta

from ..drawing import bounds
from ..history import Client, History, Meaning, Naming, Statement, spoken
from ..tasks import POUNDS, Question, Task, giving, need, tool
from ..wording import Rate, fill, phrases

# Far enough apart that the prices take effect in the order in which they are told.
_SPANS = [(0, 5), (9, 13), (17, 21), (25, 29)]
_DIRECTIONS = {"today": 0, "ahead": 1, "backdated": -1}


def in_force(history: History, client: Client) -> Task:
    rate, draw = history.take(history.trade.rates, client), history.draw
    low, high = bounds(rate.value)
    width = (high - low) // 3
    low, asked = draw.randrange(low, high - width), draw.choice([1, 2])
    prices = [
        _price(
            history,
            client,
            rate,
            "alias" if step == asked else "any",
            draw.randrange(*span),
            draw.pounds(low, low + width),
        )
        for step, span in enumerate(_SPANS)
    ]
    held, following = prices[asked : asked + 2]
    day = _telling_day(history, held, following)
    request = fill(
        draw.choice(phrases().rate["asked"]), who=client.name, per=rate.per[0], date=f"{spoken(day)} {day.year}"
    )
    call = giving("enter_price", client, "price", held.meaning.value, [need(held), need(following)])
    tools = {call.tool: tool("Enter the price that applied to a client on a past day.", client="string", price=POUNDS)}
    return Task(Question(client.name, rate.name, (day.isoformat(),)), request, tools, [call])


def _price(history: History, client: Client, rate: Rate, naming: Naming, session: int, price: str) -> Statement:
    timing, direction = history.draw.choice(list(_DIRECTIONS.items()))
    start = history.days[session] + timedelta(days=direction * history.draw.randint(4, 10))
    meaning, per = Meaning("costs", rate.name, price, start.isoformat()), history.draw.choice(rate.per)
    return history.about(client, naming, session, phrases().rate[timing], meaning, per=per, date=spoken(start))


def _telling_day(history: History, held: Statement, following: Statement) -> date:
    """A day on which the price held. Where there is one, a day on which it was not the latest to have been told."""
    start, end = (date.fromisoformat(price.meaning.detail) for price in (held, following))
    days = [start + timedelta(days=count) for count in range(1, (end - start).days)]
    misleading = [day for day in days if not history.days[held.session] <= day <= history.days[following.session]]
    return history.draw.choice(misleading or days)
