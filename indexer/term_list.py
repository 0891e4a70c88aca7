"""Terms as a few arrays, which pass between processes far faster than strings do."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from indexer.arrays import Array, run_heads, starts_of


def encode_terms(terms: Iterable[str]) -> list[bytes]:
    return list(map(str.encode, terms, repeat("utf-8"), repeat("surrogatepass")))


def decode_term(term: bytes) -> str:
    return term.decode("utf-8", "surrogatepass")


def hash_term(term: str) -> int:
    return xxh3_64_intdigest(term.encode("utf-8", "surrogatepass"))


def hash_terms(encoded: Sequence[bytes]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def pieces(text: Array, starts: Array, lengths: Array) -> list[bytes]:
    data = text.data
    return [
        bytes(data[at : at + n]) for at, n in zip(starts.tolist(), lengths.tolist(), strict=True)
    ]


class TermList(NamedTuple):
    hashes: Array  # distinct and rising
    text: Array
    text_starts: Array  # beside the hashes
    text_lengths: Array

    def texts(self) -> list[str]:
        return list(map(decode_term, pieces(self.text, self.text_starts, self.text_lengths)))


def listed(terms: Iterable[str]) -> tuple[TermList, NDArray[np.int64]]:
    """Also each term's place in the list. Terms with the same hash count as one."""
    encoded = encode_terms(terms)
    hashes = hash_terms(encoded)
    order = hashes.argsort()
    heads, places = run_heads(hashes[order]), np.empty(len(order), np.int64)
    places[order] = heads.cumsum() - 1
    kept, lengths = order[heads], np.fromiter(map(len, encoded), np.int32, len(encoded))
    text, starts = np.frombuffer(b"".join(encoded), np.uint8), starts_of(lengths).astype(np.uint32)
    return TermList(hashes[kept], text, starts[kept], lengths[kept]), places
