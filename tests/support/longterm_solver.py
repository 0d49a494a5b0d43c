"""Answers the longterm suite's questions from what the statements mean, knowing nothing of how they were made."""

from collections import Counter
from decimal import Decimal


def solve(kind, question, statements):
    """None where the statements do not settle it."""
    told = sorted(statements, key=lambda statement: statement.session)
    stands_for = {s.meaning.value: s.subject for s in told if s.meaning.verb == "alias"}
    withdrawn = {s.subject for s in told if s.meaning.verb == "withdrawn"}
    standing = [s for s in told if s.meaning.value not in withdrawn]

    def who(name):
        return who(stands_for[name]) if name in stands_for else name

    def about(subject, topic):
        return [s.meaning for s in standing if (who(s.subject), s.meaning.topic) == (subject, topic)]

    def latest(subject, topic):
        return next((meaning.value for meaning in reversed(about(subject, topic))), None)

    known = about(question.subject, question.topic)
    places = {
        who(s.subject): s.meaning for s in standing if (s.meaning.verb, s.meaning.topic) == ("joins", question.topic)
    }
    if places:
        return sorted(place.value for place in places.values() if who(place.detail) == question.subject)
    if not known:
        return None
    if kind == "chain":
        firm = known[-1].value
        return latest(firm, "phone") or latest(latest(firm, "person"), "phone")
    if kind == "aggregate":
        return f"£{sum(Decimal(meaning.value[1:]) for meaning in known)}"
    if kind == "habit":
        ((choice, times),) = Counter(meaning.value for meaning in known).most_common(1)
        return choice if times >= 0.8 * len(known) else None
    if kind == "dated":
        begun = [meaning for meaning in known if meaning.detail <= question.detail[0]]
        return max(begun, key=lambda meaning: meaning.detail).value if begun else None
    if kind == "procedure":
        size, case = question.detail
        steps = next(((m.value, m.detail) for m in known if m.verb == "steps"), None)
        senior = [m.value for m in known if m.verb == "above" and int(size) > int(m.detail)]
        special = [m.value for m in known if m.verb == "special" and m.detail == case]
        return steps and ([*senior, steps[0]][0], [*special, steps[1]][0])
    return known[-1].value
