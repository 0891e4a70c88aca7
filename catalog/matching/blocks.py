"""Finds the few offers worth comparing with each one: those that share a blocking key."""

from collections.abc import Iterable
from itertools import combinations
from zlib import crc32

import msgspec
from sqlalchemy import select

from catalog.ledger import Ledger
from catalog.lookup import KEYS, change_for
from catalog.matching.codes import main_number, parts
from catalog.matching.traits import DECISIVE_VARIANT, Traits
from catalog.tables.base import fingerprint
from catalog.tables.matching import match_blocks
from catalog.upsert import put_rows

# A key that more offers share says too little, and comparing them all would take too long.
MOST_OFFERS_PER_IDENTIFIER = 400
MOST_OFFERS_PER_HINT = 40

_SAMPLED_WORDS = 3
_BLOCKS = select(match_blocks).where(match_blocks.c.block_key.in_(KEYS))
_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(dict[int, int]).decode


def block_keys(traits: Traits) -> set[int]:
    """Identifiers get odd keys, and hints even ones."""
    brand = (traits.brand or traits.first_word)[:4]
    identifiers: list[str] = []
    hints: list[str] = []
    if traits.gtin:
        identifiers.append(f"gtin {traits.gtin}")
    if traits.mpn:
        identifiers.append(f"code {traits.mpn}")
    if traits.family_key:
        storage = traits.variant.get(DECISIVE_VARIANT)
        identifiers.append(f"model {traits.family_key} {storage}")
    codes = traits.codes or traits.described_codes[:2]
    for code in {*codes, traits.part_number} if traits.part_number else codes:
        series, number, ending = parts(code)
        stem = series + number
        (identifiers if len(stem) >= 5 else hints).append(f"code {stem if len(stem) > 2 else code}")
        if number:
            hints.append(f"number {brand} {main_number(code)}")
        if ending and len(number + ending) >= 4:
            hints.append(f"tail {number}{ending[:2]}")
    hints += (f"number {brand} {number}" for number in traits.numbers)
    if traits.brand and traits.kinds and not codes:
        hints.append(f"kind {brand} {sorted(traits.kinds)} {sorted(traits.figures)}")
    # Titles with most words in common agree on some pair of those that hash lowest.
    sample = sorted(traits.words, key=_word_order)[:_SAMPLED_WORDS]
    hints += (f"words {brand} {left} {right}" for left, right in combinations(sample, 2))
    if not traits.codes and not traits.family_key and len(sample) == _SAMPLED_WORDS:
        identifiers.append(f"title {brand} {sorted(traits.words | traits.numbers)}")
    return {fingerprint(text) | 1 for text in identifiers} | {
        fingerprint(text) & ~1 for text in hints
    }


def _word_order(word: str) -> tuple[int, str]:
    return crc32(word.encode()), word


class Blocks:
    """The blocks that a batch touches, in memory until they are saved."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._sizes: dict[int, int] = {}
        self._members: dict[int, dict[int, int] | None] = {}  # each offer's source
        self._changed: set[int] = set()

    def load(self, keys: Iterable[int]) -> None:
        missing = {key for key in keys if key not in self._sizes}
        for key, size, members in self._ledger.rows(_BLOCKS, missing):
            self._sizes[key], self._members[key] = size, members and _unpack(members)
            missing.remove(key)
        for key in missing:
            self._sizes[key], self._members[key] = 0, {}

    def leave(self, key: int, offer_id: int) -> None:
        self._changed.add(key)
        self._sizes[key] -= 1
        if members := self._members[key]:
            del members[offer_id]
        elif self._sizes[key] == 0:
            self._members[key] = {}

    def enter(self, key: int, offer_id: int, site_id: int) -> Iterable[int]:
        """If this overcrowds the block, returns its members, who no longer meet through it."""
        self._changed.add(key)
        self._sizes[key] += 1
        members = self._members[key]
        if members is None:
            return ()
        members[offer_id] = site_id
        if len(members) <= (MOST_OFFERS_PER_IDENTIFIER if key & 1 else MOST_OFFERS_PER_HINT):
            return ()
        self._members[key] = None
        return members if len(set(members.values())) > 1 else ()

    def candidates(self, keys: Iterable[int], site_id: int) -> set[int]:
        """The offers of other sources in these blocks."""
        blocks = filter(None, map(self._members.__getitem__, keys))
        return {id for members in blocks for id, site in members.items() if site != site_id}

    def save(self) -> None:
        rows, emptied = [], []
        for key in sorted(self._changed):
            members = self._members[key]
            if self._sizes[key]:
                rows.append((key, self._sizes[key], members and _pack(members)))
            else:
                emptied.append(key)
        connection = self._ledger.connection
        put_rows(connection, match_blocks, ("block_key", "size", "members"), rows, replace=True)
        change_for(connection, match_blocks.delete(), match_blocks.c.block_key, emptied)
