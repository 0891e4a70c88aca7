"""A product as results show it. Each is stored ready-encoded, so a search need not decode it."""

import msgspec

from catalog.rows import Attributes, Availability


class CardOffer(msgspec.Struct, kw_only=True):
    id: int
    source: str
    sku: str | None
    url: str | None
    price: int | float | None
    currency: str | None
    availability: Availability | None
    stale: bool


class Naming(msgspec.Struct):
    name: str
    model: str
    category: str | None


class Card(msgspec.Struct, kw_only=True):
    id: int
    name: str
    brand: str | None
    category: str | None
    family: int
    model: str  # the name without its variant: what the family is called
    vertical: str | None
    thumbnail: str | None  # a key of `catalog.images`
    price: int | float | None  # the lowest among offers that are neither stale nor sold out
    currency: str | None
    in_stock: bool
    attributes: Attributes
    offers: list[CardOffer]  # cheapest first
    translation: Naming | None = None  # where its offers name it both in Chinese and not


read_card = msgspec.json.Decoder(Card).decode
