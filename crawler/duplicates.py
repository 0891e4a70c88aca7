"""Finds the product pages that are one page at several addresses."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np
from sqlalchemy import Connection

from catalog.likenesses import Likeness, candidates
from catalog.pages import PageRecord
from catalog.rows import Row
from catalog.tables.base import fingerprint

LEAST_RESEMBLANCE = 0.7
_SKETCH_SIZE = 64
_SHINGLE = 5  # characters, which suits Chinese as well as English
_MOST_CHARACTERS = 4000
_ODD_MULTIPLIER = np.uint32(0x9E3779B1)


def sketch_of(text: str) -> bytes:
    """A bottom-k MinHash: the smallest hashes of the text's shingles, ascending, 32 bits each."""
    padded = text[:_MOST_CHARACTERS].ljust(_SHINGLE)
    characters = np.frombuffer(padded.encode("utf-32-le", "replace"), "<u4")
    hashes = np.zeros(len(characters) - _SHINGLE + 1, np.uint32)  # one for each shingle
    for offset in range(_SHINGLE):
        hashes = (hashes + characters[offset : offset + len(hashes)]) * _ODD_MULTIPLIER
    hashes.sort()
    distinct = hashes[np.append(True, hashes[1:] != hashes[:-1])]
    return bytes(distinct[:_SKETCH_SIZE].astype("<u4").data)


def resemblance(one: bytes, other: bytes) -> float:
    """An estimate of the share of shingles that two texts have in common."""
    left, right = (set(np.frombuffer(sketch, "<u4").tolist()) for sketch in (one, other))
    sample = sorted(left | right)[:_SKETCH_SIZE]
    return len(left.intersection(right, sample)) / len(sample)


def identity_of(rows: Sequence[Row]) -> int:
    """Variants' pages are nearly the same text, so all that tells products apart must be equal."""
    facts = [
        (row.name, row.sku, row.gtin, row.mpn, row.price, row.currency, row.specs, _file(row.image))
        for row in rows
    ]
    return fingerprint(msgspec.json.encode(facts))


def _file(url: str | None) -> str:
    return (url or "").partition("?")[0].rpartition("/")[2]


class Originals:
    """The product pages that those of one batch might be copies of, the batch's own included."""

    def __init__(self, connection: Connection, site_id: int, wanted: Sequence[Likeness]) -> None:
        self._likenesses: dict[int, tuple[PageRecord, Likeness]] = {}
        self._by_fingerprint: defaultdict[int, list[int]] = defaultdict(list)
        for page, likeness in candidates(connection, site_id, wanted):
            self.remember(page, likeness)

    def remember(self, page: PageRecord, likeness: Likeness) -> None:
        self._likenesses[page.id] = page, likeness
        self._by_fingerprint[likeness.content].append(page.id)
        self._by_fingerprint[likeness.identity].append(page.id)

    def forget(self, page: PageRecord) -> None:
        self._likenesses.pop(page.id, None)

    def original_of(self, page: PageRecord, likeness: Likeness) -> int | None:
        for id in self._by_fingerprint[likeness.content] + self._by_fingerprint[likeness.identity]:
            other, its = self._likenesses.get(id, (page, likeness))
            # A page that is in doubt may be about to go, and take its offers along.
            if other.id == page.id or (other.symptom and page.kind == "product"):
                continue
            if its.content == likeness.content or (
                its.identity == likeness.identity
                and resemblance(its.sketch, likeness.sketch) >= LEAST_RESEMBLANCE
            ):
                return id
        return None
