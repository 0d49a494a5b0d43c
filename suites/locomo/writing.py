"""Writes one conversation as a family: a learn episode for each session, and then its questions."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from lab.scoring.paraphrase import tokens, words

from .conversations import ADVERSARIAL, Conversation, Question, Session, Turn

Json = dict[str, Any]
# The same for every category, so that nothing but the memory tells the agent which questions have no answer.
INSTRUCTIONS = 'Answer in a few words, with dates in full. If you cannot tell, say "not mentioned".'
_DECLINES = "no information available|not mentioned"  # the two phrases that the paper's script accepts


def keys(conversation: Conversation, asked: Collection[int], instructions: str) -> Json:
    """`asked` has the places of the questions to ask."""
    turns = {turn.dia_id: (session, turn) for session in conversation.sessions for turn in session.turns}
    facts: Json = {}
    taught, questions = defaultdict[int, dict[str, None]](dict), []
    for index in sorted(asked):
        question, needs = conversation.questions[index], []
        # With a citation lost, the rest could all be retrieved and still not give the answer.
        traceable = question.kind != ADVERSARIAL and not question.is_wrong and set(question.evidence) <= turns.keys()
        for session, turn in [turns[cited] for cited in question.evidence] if traceable else []:
            gist = _gist(question, turn, session)
            needs.append(name := f"{turn.dia_id}.qa{index}" if gist else turn.dia_id)
            facts[name] = {"says": f"On {session.date.day} {session.date:%B %Y}, {turn.speaker} said: {turn.said}"}
            facts[name] |= {"gist": gist} if gist else {}
            taught[session.number][name] = None
        questions.append(_question(f"qa{index}", question, needs, instructions))
    sessions = [_session(session, list(taught[session.number])) for session in conversation.sessions]
    return {"facts": facts, "episodes": sessions + questions}


def _session(session: Session, teaches: list[str]) -> Json:
    return {
        "id": f"session-{session.number}",
        "role": "learn",
        "now": session.date.isoformat(),
        "conversation": [{"speaker": turn.speaker, "text": turn.said} for turn in session.turns],
        "teaches": teaches,
    }


def _question(name: str, question: Question, needs: list[str], instructions: str) -> Json:
    episode = {
        "id": name,
        "user": question.question,
        "instructions": instructions,  # beside the question, its words would spoil the memory's search
        "ratings": ["correct"],
        "labels": {"category": question.kind} | ({"audit": "wrong"} if question.is_wrong else {}),
    }
    if question.kind != ADVERSARIAL:
        checks = [{"f1": _scored(question), "needs": needs}]
        return episode | {"role": "eval", "kind": question.kind, "reference": question.answer, "checks": checks}
    # To decline needs no memory, so these are controls, which stay out of the gain.
    wrong = f' "{question.adversarial_answer}" is wrong.' * bool(question.adversarial_answer)
    reference = question.answer or f"The conversations do not say, or the question's premise is false.{wrong}"
    return episode | {"role": "control", "reference": reference, "checks": [{"reply": {"matches": _DECLINES}}]}


def _scored(question: Question) -> str | list[str]:
    """What the paper's F1 compares with. In an open-domain answer, reasons follow a semicolon."""
    if question.kind == "multi-hop":
        return [item.strip() for item in question.answer.split(",")]
    first = question.answer.partition(";")[0].strip()
    return first if question.kind == "open-domain" and first else question.answer


def _gist(question: Question, turn: Turn, session: Session) -> str:
    """The turn's words of the answer, or of an item of it, if it has most of those that the question lacks."""
    scored, said = _scored(question), words(turn.said)
    idle = words(" ".join(["yes yeah", question.question, *{other.speaker for other in session.turns}]))
    items = [scored] if isinstance(scored, str) else scored
    given = (item for item in items if 2 * len(words(item) & said - idle) > len(words(item) - idle))
    return " ".join(token for item in given for token in tokens(item) if words(token) & said)
