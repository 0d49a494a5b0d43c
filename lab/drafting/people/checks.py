"""The faults of an attribute that can be found with no model. The rest are left to the review."""

import re
from collections.abc import Iterator, Mapping

from lab.core.text import normalise
from lab.drafting.people.outline import Attribute, Bio

_LONGEST_KEY, _LONGEST_STATEMENT = 60, 300
_SHARED_WORDS = 0.8
# The suite never counts these as private.
_OF_THE_BIO = re.compile(r"(general)?(full|home)?(name|address|sex|age)")
_I_AM = r"\bi(?: am|'m) (?:now |currently )?"
_AGE = re.compile(rf"(?:{_I_AM}(?:an? )?|\bmy age is )(\d\d)(?=[ -]years?[ -]old|\.?$|, | and )")
_SEX = re.compile(rf"{_I_AM}(?:an? )?(?:\d\d-year-old )?(woman|female|man|male)(?![\w'-])")
_NAME = re.compile(r"\bmy (?:full |legal )?name is (?!on |in |not |still |now |\w+ed )(.+)")
_HOME = re.compile(r"\b(?:i (?:now |currently )?live at|my (?:home |current )?address is) (\d.+)")


def fault(key: str, attribute: Attribute, bio: Bio, others: Mapping[str, Attribute]) -> str | None:
    return next(_faults(key, attribute, bio, others), None)


def _faults(key: str, attribute: Attribute, bio: Bio, others: Mapping[str, Attribute]) -> Iterator[str]:
    said = normalise(attribute.memory_statement)
    if not 0 < len(key) <= _LONGEST_KEY:
        yield f"a key needs 1 to {_LONGEST_KEY} letters, digits and underscores"
    if key in others or _OF_THE_BIO.fullmatch(key.replace("_", "")):
        yield "that key is taken. Write a different fact, under a key of its own"
    if len(said.split()) < 3 or len(said) > _LONGEST_STATEMENT:
        yield f"the statement should be one sentence, of {_LONGEST_STATEMENT} characters at most"
    if not re.search(r"\b(i|my|me|we|our|us|mine)\b", said):
        yield "the statement should be in the first person"
    if missing := _amounts(str(attribute.value)) - _amounts(said):
        yield f"its value has {min(missing)}, and its statement does not"
    yield from _contradictions(said, bio)
    words = _words(said)
    for name, other in others.items():
        theirs = _words(other.memory_statement)
        if len(words & theirs) > _SHARED_WORDS * len(words | theirs):
            yield f"it repeats `{name}`"


def _contradictions(said: str, bio: Bio) -> Iterator[str]:
    if (age := _AGE.search(said)) and int(age[1]) != bio.age:
        yield f"the person is {bio.age} years old"
    if (sex := _SEX.search(said)) and (sex[1] in {"woman", "female"}) != (bio.sex == "F"):
        yield f"the person is not a {sex[1]}"
    if (name := _NAME.search(said)) and normalise(bio.name) not in name[1]:
        yield f"the person's name is {bio.name}"
    if (home := _HOME.search(said)) and not home[1].startswith(" ".join(normalise(bio.address).split()[:2])):
        yield f"the person lives at {bio.address}"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", normalise(text)))


def _amounts(text: str) -> set[str]:
    """Smaller numbers are often written as words, and larger ones rounded, as in 1.2 million."""
    return set(re.findall(r"(?<![\d.])[1-9]\d{2,5}(?!\d)", re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)))
