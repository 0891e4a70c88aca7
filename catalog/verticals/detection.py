"""Tells whether a row belongs to a vertical, from its category, its spec labels and its name."""

import re
from collections.abc import Iterable
from functools import lru_cache

from catalog.rows import Row
from catalog.text import fold, squeeze
from catalog.verticals.schema import Detect

# This many of the vertical's own spec labels settle it, whatever the name says.
DECISIVE_LABELS = 4
SUGGESTIVE_LABELS = 2
BY_CATEGORY, BY_LABELS, BY_NAME = 3, 2, 1
_LATIN_WORD = re.compile("[a-z0-9]+")

label_key = lru_cache(maxsize=1 << 16)(squeeze)


class _Words:
    """Finds any of a list of words: whole Latin words or phrases, and Chinese anywhere."""

    def __init__(self, words: Iterable[str]) -> None:
        folded = {fold(word) for word in words if word}
        single = {word for word in folded if _LATIN_WORD.fullmatch(word)}
        self._single = single | {word + "s" for word in single}
        rest = "|".join(
            re.escape(word) + ("s?(?![a-z])" if word[-1].isascii() else "")
            for word in sorted(folded - single)
        )
        self._rest = re.compile(rest or "(?!)")

    def found_in(self, text: str) -> bool:
        return not self._single.isdisjoint(_LATIN_WORD.findall(text)) or bool(
            self._rest.search(text)
        )


class Detector:
    def __init__(self, detect: Detect, accessories: list[str]) -> None:
        self._categories = _Words(detect.categories)
        self._others = _Words([*detect.others, *accessories])
        self._names = re.compile("|".join(f"(?:{name})" for name in detect.names) or "(?!)")
        self._labels = frozenset(map(label_key, detect.labels))
        self._category_verdict = lru_cache(maxsize=1 << 14)(self._judge_category)

    def strength(self, row: Row, folded_name: str) -> int:
        """How firmly the row belongs here, or 0 if it does not."""
        verdict = self._category_verdict(row.category) if row.category else None
        if verdict:
            return BY_CATEGORY
        labels = len(self._labels.intersection(map(label_key, row.specs)))
        if labels >= DECISIVE_LABELS:
            return BY_LABELS
        if verdict is False:
            return 0
        suggested = labels >= SUGGESTIVE_LABELS or self._names.search(folded_name)
        return BY_NAME if suggested and not self._others.found_in(folded_name) else 0

    def _judge_category(self, category: str) -> bool | None:
        """The verdict of the deepest level that has one: `Phones > Cases` holds no phones."""
        for level in reversed(fold(category).split(">")):
            own, other = self._categories.found_in(level), self._others.found_in(level)
            if own and other and re.search(r"[&/、,与和及]|\band\b", level):
                return None  # `Phones & Accessories` holds both
            if own or other:
                return not other
        return None
