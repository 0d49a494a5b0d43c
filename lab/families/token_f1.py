"""The F1 of a reply's stemmed words against an answer's, as LoCoMo's paper defines it."""

import re
import string
from collections import Counter
from collections.abc import Callable
from functools import cache
from statistics import fmean

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_FILLERS = re.compile(r"\b(?:an?|and|the)\b")


def f1(reply: str, answer: str | list[str]) -> float:
    """For a list, the mean over its items of the best match among the reply's parts between commas."""
    if isinstance(answer, str):
        return _overlap(_stems(reply), _stems(answer))
    parts = [_stems(part) for part in reply.split(",")]
    return fmean(max(_overlap(part, item) for part in parts) for item in map(_stems, answer))


def _overlap(given: Counter[str], wanted: Counter[str]) -> float:
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0


def _stems(text: str) -> Counter[str]:
    return Counter(map(_stemmer(), _FILLERS.sub(" ", text.lower().translate(_PUNCTUATION)).split()))


@cache
def _stemmer() -> Callable[[str], str]:
    # NLTK's own variant of Porter's rules, which the published figures rest on. Snowball's stems differ.
    from nltk.stem.porter import PorterStemmer

    stem: Callable[[str], str] = PorterStemmer().stem
    return stem
