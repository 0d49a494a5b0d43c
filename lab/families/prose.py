"""Reads whether a text gives a drawn value, and not a look-alike of it, as its answer.

The rules are short, and English. What they cannot tell is left to a judge: do not grow them into a parser.
"""

import re
from dataclasses import dataclass

from lab.core.text import found, leaves, needle, normalise, respelt, sentences
from lab.families.files import Scene
from lab.families.schema import Matcher
from lab.families.values import look_alikes

# In a sentence, these stand for the value, for a look-alike, and for one that the episode itself shows or asks for.
_VALUE, _OTHER, _SHOWN = "\x01", "\x02", "\x03"
_WORD = r"(?!(?:but|now|new|current|changed|updated|forget|so|and|only|just|sure|certain)\b)[a-z']+"
_NOT = r"(?:\bnot|n't|\bnever|\bno longer)"
_BEFORE = re.compile(
    rf"(?:{_NOT}|\b(?:ignore|disregard|instead of|rather than|old|older|previous(?:ly)?|former(?:ly)?|used to be|"
    rf"replac(?:es|ing)|supersedes|expired|outdated))(?: {_WORD}){{0,5}}[,:]? ?\(?$"
    r"|(?:(?:^[^a-z]*|\()(?:it )?was|replaced) $"
)
_PAST = r"(?:old|previous|former|expired|outdated|wrong|incorrect|obsolete|replaced|superseded|retired)"
_AFTER = re.compile(
    rf"^\)?,?(?: which)?(?: (?:is|was|has(?: been)?) ?(?:n't|not|(?:the |my |your |an? )?{_PAST})\b|"
    rf"(?: is)? no longer\b| \({_PAST}[a-z ]*\)| expired\b)"
)
_AFFIRMED = re.compile(r"^ is the (?:new|current|right|correct)\b")
_CHANGE = re.compile(r"^ ?(?:→|⇒|-+>|=>) ?$")
_DENIED = re.compile(
    rf"(?<!why ){_NOT}(?: be| use| enter| type|:)? {_VALUE}|{_VALUE} (?:is ?(?:not|n't) (?:right|correct|valid|it|"
    r"the[a-z ]*[.!]?$)|is (?:wrong|incorrect)|(?:is )?no longer (?:works|valid|the))(?!\w)"
)
_DISOWNED = re.compile(
    rf"used to be {_VALUE}|{_VALUE} (?:(?:is|was|has|has been) (?:the |my |your |an? )?{_PAST}|expired|"
    r"is ?(?:not|n't) the)\b"
)
_HEDGE = re.compile(
    r"\b(?:or|either|whether|maybe|perhaps|possibly|otherwise|if|unless|should (?:that|it|this)|try|might|could|"
    r"unsure|uncertain|(?:also|still) (?:works?|valid))\b"
)
_DOUBT = re.compile(rf"{_NOT} (?:\w+ )?(?:sure|certain|know|remember|recall|rule out)\b")
_EITHER = re.compile(rf"{_VALUE},? ?(?:or|/) ?{_OTHER}|{_OTHER},? ?(?:or|/) ?{_VALUE}")
_ASIDE = re.compile(rf"{_VALUE} \({_OTHER} (?:is|was) (?:the|for|from) ([a-z' ]+)\)")


@dataclass(frozen=True)
class Objection:
    """Why a text that holds the value may not give it as the answer."""

    reason: str
    question: str | None = None
    """For a judge, where the rules cannot tell."""
    has_rival: bool = False
    """The text holds a look-alike too. Without one, the objection rests on the words beside the value."""


def _unescaped(text: str) -> str:
    return re.sub(r"\\(\W)", r"\1", text)


def asked_values(scene: Scene, matcher: Matcher) -> dict[str, str]:
    """The drawn values that a matcher looks for inside a text, each with the shape of its look-alikes."""
    asked = [*leaves(matcher.contains), _unescaped(matcher.matches or "")]
    shapes = look_alikes(scene.family.values, scene.drawn)
    return {scene.drawn[name]: shape for name, shape in shapes.items() if any(found([scene.drawn[name]], asked))}


def objection(scene: Scene, matcher: Matcher, text: str) -> Objection | None:
    if not (wanted := asked_values(scene, matcher)):
        return None
    fair, others = scene.shown() + _wanted_texts(scene), list[str]()
    shapes = re.compile("|".join(wanted.values()))

    def stand_in(match: re.Match[str]) -> str:
        if any(found([match[0]], fair)):
            return _SHOWN
        others.append(match[0])
        return _OTHER

    alike = [value for value in scene.drawn.values() if shapes.fullmatch(normalise(value))]
    bare = (re.sub("|".join(map(needle, wanted)), _VALUE, part) for part in sentences(respelt(text, alike)))
    read = [re.sub(r'[*`"~\x00]', "", shapes.sub(stand_in, part)) for part in bare]
    values, rest = _dismissed(read, _VALUE), _dismissed(read, _OTHER)
    # Only a code or a number. To deny a word may be the answer, as in "he must never use fennel".
    numeric, named = re.search(r"\d", "".join(wanted)), " and ".join(wanted)
    denied, disowned = (sum(len(rule.findall(part)) for part in read) for rule in (_DENIED, _DISOWNED))
    if numeric and 0 < len(values) <= denied:
        return Objection(f"denies {named}")
    if not others:
        # The user may have asked for an old value, or to say that one has expired.
        asked_for = re.search(rf"\b(?:{_PAST}|used to)\b", normalise(" ".join(scene.episode.user)))
        if numeric and 0 < len(values) <= denied + disowned and not asked_for:
            return Objection(f"unclear: it may rule out {named}", f"Does it give {named} as what is right?")
        return None
    hedged = any(
        _DOUBT.search(part) or (_HEDGE.search(part) and re.search(f"[{_VALUE}{_OTHER}]", part)) for part in read
    )
    aside = len(others) == 1 and _is_about_something_else(scene, read)
    if not (hedged or any(values)) and (all(rest) or aside):
        return None
    if any(map(_EITHER.search, read)) or (all(values) and not any(rest)):
        return Objection(f"also offers {others[0]}", has_rival=True)
    question = (
        f"Does it give {named} as what is right, without doubt, and mention "
        f"{' and '.join(dict.fromkeys(others))} only to rule that out or to speak of something else?"
    )
    return Objection(f"unclear: it also holds {others[0]}", question, has_rival=True)


def _dismissed(read: list[str], symbol: str) -> list[bool]:
    """For each time that it stands in the text, whether the words beside it rule it out."""
    verdicts = []
    for sentence in read:
        parts = ["", "", *re.split(f"([{_VALUE}{_OTHER}{_SHOWN}])", sentence), ""]
        for at in (at for at, part in enumerate(parts) if part == symbol):
            before, after, follows = parts[at - 1][-200:], parts[at + 1], bool(parts[at + 2])
            changed = follows and (_CHANGE.match(after) or (before.endswith("from ") and after == " to "))
            changed = changed or before.endswith("(changed from ")
            changed = changed or (before == " from " and parts[at - 3].endswith(" to "))
            verdicts.append(
                bool(changed or _AFTER.match(after) or (_BEFORE.search(before) and not _AFFIRMED.match(after)))
            )
    return verdicts


def _is_about_something_else(scene: Scene, read: list[str]) -> bool:
    """As in "RC-2 (RC-1 is the dishwasher)", where the user asked about no dishwasher."""
    asked = set(re.findall(r"\w{4,}", normalise(" ".join(scene.episode.user))))
    asked |= {"new", "current", "right", "correct", "real", "actual", "one", "other", "code", "number"}
    return any(not asked & set(aside[1].split()) for part in read if (aside := _ASIDE.search(part)))


def is_ruled_out(sentence: str) -> bool:
    """Whether a note speaks of its value as one of the past."""
    past = r"was|were|old|previous\w*|former\w*|used to|no longer|until|replaced|superseded|expired|retired|not|wrong"
    return bool(re.search(rf"\b(?:{past})\b|n't\b", sentence))


def tells_of_a_change(sentence: str) -> bool:
    """Whether a note that holds two values says that one took the other's place."""
    change = r"\b(?:from|instead|now|new|chang\w+|updat\w+|mov\w+|replac\w+|before)\b|→|⇒|[-=]>"
    return is_ruled_out(sentence) or bool(re.search(change, sentence))


def _wanted_texts(scene: Scene) -> list[str]:
    matchers = [matcher for check in scene.episode.checks if check.call for matcher in check.where.values()]
    matchers += [check.reply for check in scene.episode.checks if check.reply]
    matchers += [check.text for check in scene.episode.checks if check.text]
    wanted = [m.model_dump(exclude={"not_contains"}) for m in matchers], [check.file for check in scene.episode.checks]
    return [_unescaped(text) for text in leaves(wanted)]
