"""A segment's terms.

An "ordinal" is a term's place in the order of the hashes. Its text lies in a second order, by its
first bytes, so that completing a prefix reads few pages.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from indexer.arrays import Array, spread, starts_of, steps_of
from indexer.term_list import TermList, hash_terms, pieces

_KEY_BYTES = 8
# By a term's length: the bits of its key that it fills.
_KEY_MASKS = np.array([2**64 - 2 ** (64 - 8 * n) for n in range(_KEY_BYTES + 1)], np.uint64)
_STEP = 1 << 18  # bytes copied at once


def text_arrays(texts: list[Array], starts: Array, lengths: Array) -> Iterator[tuple[str, Array]]:
    """What `Dictionary` reads of the terms' text. `starts` are places in the joined texts."""
    text = np.concatenate([*texts, np.zeros(_KEY_BYTES, np.uint8)])
    keys = sliding_window_view(text, _KEY_BYTES)[starts].view(">u8").ravel().astype(np.uint64)
    keys &= _KEY_MASKS.take(lengths, mode="clip")
    order = keys.argsort()
    yield "prefix_keys", keys.take(order)
    yield "prefix_ordinals", order.astype(np.int32)
    starts, lengths = starts.take(order), lengths.take(order)
    yield "text_starts", starts_of(lengths).astype(np.uint32)
    for step in steps_of(lengths, _STEP):
        yield "text", text.take(spread(starts[step], lengths[step]))


class Dictionary:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.hashes = arrays["hashes"]  # by ordinal, rising
        self.frequencies = arrays["frequencies"]  # by ordinal
        self.keys = arrays["prefix_keys"]  # each term's first bytes as a number, rising
        self.ordinals = arrays["prefix_ordinals"]  # beside those
        self._text = arrays["text"]
        self._text_starts = arrays["text_starts"]  # beside the keys, and then the end

    def ordinal(self, term: bytes) -> int | None:
        [wanted] = hash_terms([term])
        at = int(self.hashes.searchsorted(wanted))
        return at if wanted in self.hashes[at : at + 1] else None

    def starting_with(self, prefix: bytes) -> Array:
        """The places among the keys of the terms with this prefix."""
        low, high = (
            np.uint64(int.from_bytes(prefix[:_KEY_BYTES].ljust(_KEY_BYTES, filler)))
            for filler in (b"\0", b"\xff")
        )
        places = np.arange(self.keys.searchsorted(low), self.keys.searchsorted(high, "right"))
        # A key says nothing of later bytes, and cannot tell a zero byte from the term's end.
        for at in range(0 if 0 in prefix else _KEY_BYTES, len(prefix)):
            if not len(places):
                break
            where = self._text_starts[places] + at
            same = self._text.take(where, mode="clip") == prefix[at]
            places = places[same & (where < self._text_starts[places + 1])]
        return places

    def terms(self, places: Array) -> list[bytes]:
        """Of these places among the keys."""
        starts = self._text_starts[places]
        return pieces(self._text, starts, self._text_starts[places + 1] - starts)

    def term_list(self) -> TermList:
        starts, lengths = np.empty(len(self.keys), np.uint32), np.empty(len(self.keys), np.int32)
        starts[self.ordinals], lengths[self.ordinals] = (
            self._text_starts[:-1],
            np.diff(self._text_starts),
        )
        return TermList(self.hashes, self._text, starts, lengths)
