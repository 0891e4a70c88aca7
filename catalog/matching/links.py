"""Keeps the scored links between offers up to date as offers come, change and go."""

from collections.abc import Iterable, Sequence

import msgspec
from sqlalchemy import select

from catalog.ledger import Ledger
from catalog.lookup import KEYS, change_for
from catalog.matching.blocks import Blocks, block_keys
from catalog.matching.scoring import DOUBTFUL, score
from catalog.matching.traits import TraitReader, Traits
from catalog.offers import Offer
from catalog.tables.matching import match_links, match_traits
from catalog.upsert import put_rows

Pair = tuple[int, int]  # offer IDs, the lower first

_TRAITS = select(match_traits).where(match_traits.c.offer_id.in_(KEYS))
_LINKS = [select(match_links).where(end.in_(KEYS)) for end in match_links.c["low_id", "high_id"]]


class _Entry(msgspec.Struct, array_like=True, gc=False):
    traits: Traits
    keys: frozenset[int]  # kept, so that it can leave its blocks after the rules have changed


_pack = msgspec.msgpack.Encoder().encode
_unpack = msgspec.msgpack.Decoder(_Entry).decode


def links_of(ledger: Ledger, offer_ids: Iterable[int]) -> dict[Pair, int]:
    ids = sorted(offer_ids)
    return {(low, high): points for end in _LINKS for low, high, points in ledger.rows(end, ids)}


class Linker:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._entries: dict[int, _Entry] = {}

    def traits(self, offer_ids: Iterable[int]) -> dict[int, Traits]:
        """Of those that take part in matching."""
        ids = set(offer_ids)
        self._load(ids)
        return {id: self._entries[id].traits for id in ids if id in self._entries}

    def update(self, offers: Sequence[Offer], *, rescore: bool = False) -> set[int]:
        """Returns the offers whose traits or links changed, where they have or had any link."""
        blocks = Blocks(self._ledger)
        changed, displaced = self._enter(offers, blocks)
        dirty = changed | displaced | {offer.id for offer in offers if rescore}
        before = links_of(self._ledger, dirty)
        after = self._score(dirty, blocks)
        blocks.save()
        connection = self._ledger.connection
        if before == after:
            return {id for pair in after for id in pair if id in changed}
        for end in match_links.c["low_id", "high_id"]:
            linked = dirty.intersection(id for pair in before for id in pair)
            change_for(connection, match_links.delete(), end, linked)
        rows = sorted((*pair, points) for pair, points in after.items())
        put_rows(connection, match_links, ("low_id", "high_id", "score"), rows)
        return {id for pair in (*before, *after) for id in pair}

    def _enter(self, offers: Sequence[Offer], blocks: Blocks) -> tuple[set[int], set[int]]:
        """The offers whose traits changed, and those whose block has become too crowded."""
        reader = TraitReader(self._ledger.home)
        self._load(offer.id for offer in offers)
        moves: list[tuple[Offer, frozenset[int], frozenset[int]]] = []
        saved, removed = [], []
        for offer in offers:
            old, new = self._entries.pop(offer.id, None), None
            if not offer.retired:
                traits = reader.read(offer)
                new = self._entries[offer.id] = _Entry(traits, frozenset(block_keys(traits)))
            if new != old:
                none: frozenset[int] = frozenset()
                moves.append((offer, old.keys if old else none, new.keys if new else none))
                if new:
                    saved.append((offer.id, _pack(new)))
                else:
                    removed.append(offer.id)
        connection = self._ledger.connection
        put_rows(connection, match_traits, ("offer_id", "packed"), saved, replace=True)
        change_for(connection, match_traits.delete(), match_traits.c.offer_id, removed)
        blocks.load(key for _, old_keys, new_keys in moves for key in old_keys | new_keys)
        for offer, old_keys, new_keys in moves:
            for key in old_keys - new_keys:
                blocks.leave(key, offer.id)
        displaced: set[int] = set()
        for offer, old_keys, new_keys in moves:
            for key in new_keys - old_keys:
                displaced.update(blocks.enter(key, offer.id, offer.site_id))
        return {offer.id for offer, _, _ in moves}, displaced

    def _score(self, offer_ids: set[int], blocks: Blocks) -> dict[Pair, int]:
        self._load(offer_ids)
        entries = self._entries
        live = [(id, entries[id]) for id in offer_ids if id in entries]
        blocks.load(key for _, entry in live for key in entry.keys)
        candidates = {id: blocks.candidates(entry.keys, entry.traits.site_id) for id, entry in live}
        self._load(set().union(*candidates.values()))
        links = {}
        for id, entry in live:
            for other in candidates[id]:
                if id < other or other not in offer_ids:
                    points = score(entry.traits, entries[other].traits)
                    if points >= DOUBTFUL:
                        links[min(id, other), max(id, other)] = points
        return links

    def _load(self, offer_ids: Iterable[int]) -> None:
        missing = {id for id in offer_ids if id not in self._entries}
        for id, packed in self._ledger.rows(_TRAITS, missing):
            self._entries[id] = _unpack(packed)
