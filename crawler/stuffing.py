"""Tells text that repeats words for search engines from text that is written for people."""

import re
from collections import Counter

from catalog.rows import Row

_WORDS = re.compile("[a-zà-žа-я]{3,}")
_PAIRS = re.compile(r"(?=([\u4e00-\u9fff]{2}))")  # of Chinese characters, overlapping
_COMMON = frozenset(("the", "and", "for", "with", "you", "your", "der", "die", "und", "les"))
_MOST_CHARACTERS = 1200


def stuffing(row: Row) -> float:
    """A ranking penalty, from 0 for ordinary text to 0.8."""
    in_name = _excess(row.name, least_repeats=4, usual_share=0.25)
    in_description = _excess(row.description or "", least_repeats=10, usual_share=0.12)
    return round(0.8 * max(in_name, in_description), 1)


def _excess(text: str, *, least_repeats: int, usual_share: float) -> float:
    text = text[:_MOST_CHARACTERS].lower()
    terms = Counter(_WORDS.findall(text) + ([] if text.isascii() else _PAIRS.findall(text)))
    for word in _COMMON:
        del terms[word]
    repeats = max(terms.values(), default=0)
    if repeats < least_repeats:
        return 0.0
    return min(1.0, max(0.0, repeats / terms.total() / usual_share - 1))
