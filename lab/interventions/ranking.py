"""Relevance, for interventions. Stems and stop words are English; other languages match on whole words."""

import re
from collections.abc import Sequence
from functools import lru_cache

from lab.core.text import normalise
from lab.interventions.interface import Record


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """Empty for a stop word."""
    import snowballstemmer
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    return "" if word in STOPWORDS_EN_PLUS else str(snowballstemmer.stemmer("english").stemWord(word))


def terms(text: str) -> list[str]:
    words = re.findall(r"[^\W_]{2,}", normalise(text))
    return list(filter(None, (_stem(word) if word.isalpha() else word for word in words)))


def rank(query: str, records: Sequence[Record], min_terms: int = 1) -> list[Record]:
    """The records that share at least `min_terms` terms with the query, best first by BM25. The newer wins a tie."""
    import bm25s

    wanted = set(terms(query))
    texts = [terms(record.text) for record in records]
    related = [index for index, text in enumerate(texts) if len(wanted.intersection(text)) >= max(min_terms, 1)]
    if not related:
        return []
    # Lucene's weights stay positive in a store of one or two records, where the classic ones do not.
    index = bm25s.BM25(method="lucene")
    index.index(texts, show_progress=False)
    scores = index.get_scores(sorted(wanted))
    return [records[position] for position in sorted(related, key=lambda i: (scores[i], i), reverse=True)]


def similarity(one: str, other: str) -> float:
    """The share of their terms that two texts have in common, from 0 to 1."""
    first, second = set(terms(one)), set(terms(other))
    return len(first & second) / len(first | second) if first | second else 0
