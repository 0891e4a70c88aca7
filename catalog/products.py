"""Reads products."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap

import msgspec
from sqlalchemy import Connection, func, select, true

from catalog.cards import Card, read_card
from catalog.details import Detail, all_details, detail
from catalog.indexable import Indexable
from catalog.lookup import KEYS, all_rows, rows_for
from catalog.money import to_major
from catalog.offers import BY_ID, Offer
from catalog.tables import products as tables
from catalog.tables.products import products

__all__ = [
    "Detail",
    "PriceDrop",
    "all_details",
    "cards",
    "current_id",
    "detail",
    "encoded_cards",
    "indexables",
    "price_drops",
    "product_count",
    "product_ids",
    "whole_families",
]

_CARDS = select(products.c.id, products.c.card).where(
    products.c.id.in_(KEYS), products.c.card.is_not(None)
)
_IN_FAMILIES = products.c.family.in_(KEYS)
_FAMILY_SIZES = select(products.c.family, func.count()).where(_IN_FAMILIES).group_by("family")
_FAMILY_CARDS = select(products.c.card).where(_IN_FAMILIES).order_by(products.c.id)
_INDEXABLES = select(tables.indexables).where(tables.indexables.c.id.in_(KEYS))
_IS_LIVE = products.c.is_live == true()
_LARGEST_ID = 2**63 - 1
_unpack = msgspec.msgpack.Decoder(Indexable).decode


class PriceDrop(msgspec.Struct):
    card: Card  # with the price as it is now
    previous_price: int | float
    source: str
    dropped_at: int


def encoded_cards(connection: Connection, ids: Sequence[int]) -> dict[int, bytes]:
    """The JSON of each live product's card."""
    return dict(rows_for(connection, _CARDS, ids))


def cards(connection: Connection, ids: Sequence[int]) -> list[Card]:
    """In the order of `ids`, without those that are not live."""
    encoded = encoded_cards(connection, [id for id in ids if 0 < id <= _LARGEST_ID])
    return [read_card(encoded[id]) for id in ids if id in encoded]


def whole_families(connection: Connection, sizes: Mapping[int, int]) -> dict[int, list[Card]]:
    """The variants of each family that has just as many as `sizes` says."""
    counted = rows_for(connection, _FAMILY_SIZES, sizes.keys())
    whole = [family for family, size in counted if size == sizes[family]]
    families: defaultdict[int, list[Card]] = defaultdict(list)
    for (encoded,) in rows_for(connection, _FAMILY_CARDS, whole):
        card = read_card(encoded)
        families[card.family].append(card)
    return dict(families)


def current_id(connection: Connection, id: int) -> int | None:
    """The live product that `id` stands for today, after any merges."""
    state = select(products.c.merged_into, products.c.is_live)
    while 0 < id <= _LARGEST_ID:
        found = connection.execute(state.where(products.c.id == id)).first()
        if found is None:
            break
        if found.is_live:
            return id
        id = found.merged_into or 0
    return None


def indexables(connection: Connection, ids: Sequence[int]) -> Iterator[Indexable]:
    """The live products among `ids`, in that order. All are read now, and unpacked later."""
    packed = dict(rows_for(connection, _INDEXABLES, sorted(ids)))
    return (_unpack(packed[id]) for id in ids if id in packed)


def product_ids(connection: Connection, offset: int = 0, limit: int = _LARGEST_ID) -> list[int]:
    """Of live products, rising."""
    ids = select(products.c.id).where(_IS_LIVE).order_by(products.c.id).offset(offset).limit(limit)
    return [id for (id,) in all_rows(connection, ids)]


def product_count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_IS_LIVE)).scalar_one()


def price_drops(connection: Connection, limit: int) -> list[PriceDrop]:
    """The products whose lowest price fell most recently."""
    dropped = select(products.c.card).where(products.c.dropped_at.is_not(None))
    latest = dropped.order_by(products.c.dropped_at.desc(), products.c.id.desc()).limit(limit)
    by_cheapest = {card.offers[0].id: card for card in map(read_card, connection.scalars(latest))}
    found = {o.id: o for o in starmap(Offer, rows_for(connection, BY_ID, by_cheapest.keys()))}
    return [
        PriceDrop(
            card,
            to_major(offer.previous_price, offer.currency),
            card.offers[0].source,
            offer.priced_at,
        )
        for id, card in by_cheapest.items()
        if (offer := found.get(id)) and offer.previous_price and offer.priced_at
    ]
