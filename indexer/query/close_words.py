"""Finds the words that lie within an edit or two of a typed one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST = 3
_MOST_OF_A_LENGTH = 10


def _letter_bits(word: str) -> int:
    """A bit for each letter, and another for each that comes twice."""
    bits = 0
    for letter in word:
        bit = 1 << (ord(letter) & 31)
        bits |= bit << 32 if bits & bit else bit
    return bits


class CloseWords:
    """An edit adds at most one letter to a word's bag and takes one away, which rules out most."""

    def __init__(self, words: Iterable[str]) -> None:
        """Of equally close words, the earlier ones are preferred."""
        self._words = sorted(words, key=len)
        self._letters = np.array(list(map(_letter_bits, self._words)), np.uint64)
        self._sizes = np.bitwise_count(self._letters)

    def within(self, typed: str, most_edits: int) -> Iterator[tuple[str, int]]:
        """Each word, and how many edits away it is."""
        start = bisect_left(self._words, max(_SHORTEST, len(typed) - most_edits), key=len)
        end = bisect_right(self._words, len(typed) + most_edits, key=len)
        own = _letter_bits(typed)
        shared = np.bitwise_count(self._letters[start:end] & np.uint64(own))
        places = (shared >= own.bit_count() - most_edits).nonzero()[0]
        places = places[self._sizes[start:end][places] - shared[places] <= most_edits]
        likely = [self._words[start + at] for at in places.tolist()]
        taken: dict[int, int] = {}
        for word, edits, _ in process.extract(
            typed, likely, scorer=OSA.distance, score_cutoff=most_edits, limit=None
        ):
            taken[len(word)] = count = taken.get(len(word), 0) + 1
            if count <= _MOST_OF_A_LENGTH:
                yield word, int(edits)
