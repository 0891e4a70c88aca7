"""A segment's terms. They lie in the order of their hashes, with a second order for prefixes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import repeat

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from indexer.arrays import Array

_KEY_BYTES = 8
# By a term's length: the bits of its key that it fills.
_KEY_MASKS = np.array([2**64 - 2 ** (64 - 8 * n) for n in range(_KEY_BYTES + 1)], np.uint64)


def encode_terms(terms: Iterable[str]) -> list[bytes]:
    return list(map(str.encode, terms, repeat("utf-8"), repeat("surrogatepass")))


def decode_term(term: bytes) -> str:
    return term.decode("utf-8", "surrogatepass")


def hash_term(term: str) -> int:
    return xxh3_64_intdigest(term.encode("utf-8", "surrogatepass"))


def hash_terms(encoded: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def text_arrays(pieces: list[Array], starts: Array, lengths: Array) -> Iterator[tuple[str, Array]]:
    """What `Dictionary` reads of the terms' text. `starts` are places in the joined pieces."""
    text = np.concatenate([*pieces, np.zeros(_KEY_BYTES, np.uint8)])
    yield "text", text
    yield "text_starts", starts
    yield "text_lengths", lengths
    keys = sliding_window_view(text, _KEY_BYTES)[starts].view(">u8").ravel().astype(np.uint64)
    keys &= _KEY_MASKS.take(lengths, mode="clip")
    order = keys.argsort()
    yield "prefix_keys", keys[order]
    yield "prefix_ordinals", order.astype(np.int32)


class Dictionary:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.hashes = arrays["hashes"]  # by ordinal, rising
        self.frequencies = arrays["frequencies"]  # by ordinal
        self.text = arrays["text"]
        self.text_starts = arrays["text_starts"]  # by ordinal
        self.text_lengths = arrays["text_lengths"]  # by ordinal
        self._prefix_keys = arrays["prefix_keys"]  # each term's first bytes as a number, rising
        self._prefix_ordinals = arrays["prefix_ordinals"]  # beside those

    def ordinal(self, term: bytes) -> int | None:
        wanted = np.uint64(xxh3_64_intdigest(term))
        at = int(self.hashes.searchsorted(wanted))
        return at if wanted in self.hashes[at : at + 1] else None

    def starting_with(self, prefix: bytes) -> tuple[Array, Array]:
        """The ordinals of the terms with this prefix, and keys that order their first bytes."""
        low, high = (
            np.uint64(int.from_bytes(prefix[:_KEY_BYTES].ljust(_KEY_BYTES, filler)))
            for filler in (b"\0", b"\xff")
        )
        span = slice(
            self._prefix_keys.searchsorted(low), self._prefix_keys.searchsorted(high, "right")
        )
        ordinals, keys = self._prefix_ordinals[span], self._prefix_keys[span]
        # A key says nothing of later bytes, and cannot tell a zero byte from the term's end.
        for at in range(0 if 0 in prefix else _KEY_BYTES, len(prefix)):
            if not len(ordinals):
                break
            same = self.text.take(self.text_starts[ordinals] + at, mode="clip") == prefix[at]
            same &= self.text_lengths[ordinals] > at
            ordinals, keys = ordinals[same], keys[same]
        return ordinals, keys

    def terms(self, ordinals: Array) -> list[bytes]:
        text = self.text.data
        starts, lengths = self.text_starts[ordinals].tolist(), self.text_lengths[ordinals].tolist()
        return [bytes(text[at : at + n]) for at, n in zip(starts, lengths, strict=True)]
