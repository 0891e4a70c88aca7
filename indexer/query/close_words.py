"""Finds the words that lie within an edit or two of a typed one."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST = 3
_MOST_OF_A_LENGTH = 10


def _letter_bits(word: str) -> int:
    return sum({1 << (ord(letter) & 31) for letter in word})


class CloseWords:
    """An edit adds at most one letter to a word's set and takes one away, which rules out most."""

    def __init__(self, words: Iterable[str]) -> None:
        """Of equally close words, the earlier ones are preferred."""
        self._words = sorted(words, key=len)
        self._lengths = np.array(list(map(len, self._words)), np.int64)
        self._letters = np.array(list(map(_letter_bits, self._words)), np.uint32)

    def within(self, typed: str, most_edits: int) -> Iterator[tuple[str, int]]:
        """Each word, and how many edits away it is."""
        lengths = max(_SHORTEST, len(typed) - most_edits), len(typed) + most_edits + 1
        start, end = self._lengths.searchsorted(lengths).tolist()
        letters, own = self._letters[start:end], np.uint32(_letter_bits(typed))
        changed = np.maximum(np.bitwise_count(letters & ~own), np.bitwise_count(~letters & own))
        likely = [self._words[start + at] for at in np.flatnonzero(changed <= most_edits).tolist()]
        taken: Counter[int] = Counter()
        for word, edits, _ in process.extract(
            typed, likely, scorer=OSA.distance, score_cutoff=most_edits, limit=None
        ):
            taken[len(word)] += 1
            if taken[len(word)] <= _MOST_OF_A_LENGTH:
                yield word, int(edits)
