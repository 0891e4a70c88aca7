"""All that is known about a product: for its page, the API and export."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap

import msgspec
from sqlalchemy import Connection, select

from catalog.cards import Card, read_card
from catalog.consensus import Voice, is_foreign, majority, voices_of
from catalog.home import Home
from catalog.lookup import KEYS, rows_for
from catalog.money import to_major
from catalog.offers import BY_PRODUCT, Offer
from catalog.rows import Attributes, Availability
from catalog.tables.products import page_notes, price_history, products
from catalog.text import squeeze

MOST_VARIANTS = 100
_PRODUCTS_AT_A_TIME = 500

_CARD = select(products.c.id, products.c.card).where(products.c.card.is_not(None))
_HISTORY = (
    select(*price_history.c["offer_id", "seen_at", "price", "currency"])
    .where(price_history.c.offer_id.in_(KEYS))
    .order_by(price_history.c.offer_id, price_history.c.id)
)
_FALLBACKS = select(page_notes.c.page_id, page_notes.c.fallback_urls).where(
    page_notes.c.page_id.in_(KEYS), page_notes.c.fallback_urls.is_not(None)
)


class PricePoint(msgspec.Struct, gc=False):
    """The price from this time until the next point. None means that none was shown."""

    seen_at: int
    price: int | float | None
    currency: str | None


class OfferDetail(msgspec.Struct, kw_only=True):
    id: int
    source: str
    name: str
    sku: str | None
    url: str | None
    brand: str | None
    category: str | None
    description: str | None
    gtin: str | None
    mpn: str | None
    image: str | None  # the source's address for it, which is never shown to visitors
    price: int | float | None
    list_price: int | float | None
    currency: str | None
    availability: Availability | None
    rating: float | None
    specs: dict[str, str]
    spec_sections: dict[str, str]
    attributes: Attributes
    stale: bool
    checked_at: int
    page_id: int | None
    fallback_urls: list[str]
    history: list[PricePoint]  # oldest first


class Claim(msgspec.Struct):
    value: str
    sources: list[str]


class Spec(msgspec.Struct):
    label: str
    value: str  # what most sources say
    claims: list[Claim]  # commonest first; more than one where sources disagree
    attribute: str | None  # the key of the typed attribute that this label stands for


class SpecGroup(msgspec.Struct):
    heading: str | None
    specs: list[Spec]


class Detail(msgspec.Struct, kw_only=True):
    card: Card
    description: str | None
    gtin: str | None
    mpn: str | None
    rating: float | None  # the mean of its offers'
    specs: list[SpecGroup]
    offers: list[OfferDetail]  # in the card's order
    family: list[Card]  # its variants, itself among them; left empty by `all_details`


def detail(
    home: Home, connection: Connection, id: int, language: str | None = None
) -> Detail | None:
    """None for a product that is unknown, merged into another, or without a live offer.

    Offers in `language`, if there are any, lend their wording to the description and the specs.
    """
    if not 0 < id < 2**63:
        return None
    rows = connection.execute(_CARD.where(products.c.id == id)).all()
    for found in _details(home, connection, [read_card(card) for _, card in rows], language):
        found.family = _variants(home, connection, found.card)
        return found
    return None


def all_details(home: Home, connection: Connection) -> Iterator[Detail]:
    after = 0
    in_order = _CARD.order_by(products.c.id).limit(_PRODUCTS_AT_A_TIME)
    while rows := connection.execute(in_order.where(products.c.id > after)).all():
        yield from _details(home, connection, [read_card(card) for _, card in rows])
        after = rows[-1][0]


def _details(
    home: Home, connection: Connection, cards: Sequence[Card], language: str | None = None
) -> Iterator[Detail]:
    found = list(starmap(Offer, rows_for(connection, BY_PRODUCT, [card.id for card in cards])))
    members: defaultdict[int, list[Offer]] = defaultdict(list)
    for offer in found:
        members[offer.product_id].append(offer)
    histories: defaultdict[int, list[PricePoint]] = defaultdict(list)
    for id, seen_at, price, currency in rows_for(connection, _HISTORY, [o.id for o in found]):
        histories[id].append(PricePoint(seen_at, _major(price, currency), currency))
    page_ids = {offer.page_id for offer in found if offer.page_id is not None}
    fallbacks = dict(rows_for(connection, _FALLBACKS, page_ids))
    attribute_keys = {
        squeeze(label): key
        for key, attribute in home.verticals.attributes.items()
        for label in attribute.labels
    }
    for card in cards:
        sources = {offer.id: offer.source for offer in card.offers}
        voices = [voice for voice in voices_of(members[card.id]) if voice.offer.id in sources]
        shown = {
            offer.id: _offer_detail(
                Voice(offer, sheet),
                sources[offer.id],
                fallbacks.get(offer.page_id),
                histories[offer.id],
            )
            for offer, sheet in voices
        }
        ratings = [offer.rating for offer, _ in voices if offer.rating is not None]
        worded = list(shown.values())
        leader = worded[0].source if worded else None
        if language:
            worded.sort(key=lambda offer: is_foreign(offer.name, language))
        yield Detail(
            card=card,
            description=next((offer.description for offer in worded if offer.description), None),
            gtin=majority(offer.gtin for offer, _ in voices),
            mpn=majority(offer.mpn for offer, _ in voices),
            rating=round(sum(ratings) / len(ratings), 2) if ratings else None,
            specs=_grouped_specs(worded, leader, attribute_keys),
            offers=[shown[id] for id in sources if id in shown],
            family=[],
        )


def _offer_detail(
    voice: Voice, source: str, fallbacks: str | None, history: list[PricePoint]
) -> OfferDetail:
    offer, sheet = voice
    urls = f"{fallbacks or ''}\n{offer.other_urls or ''}".split("\n")
    return OfferDetail(
        id=offer.id,
        source=source,
        name=offer.name,
        sku=offer.sku,
        url=offer.url,
        brand=offer.brand,
        category=offer.category,
        description=offer.description,
        gtin=offer.gtin,
        mpn=offer.mpn,
        image=offer.image,
        price=_major(offer.price, offer.currency),
        list_price=_major(offer.list_price, offer.currency),
        currency=offer.currency,
        availability=offer.availability,
        rating=offer.rating,
        specs=sheet.specs,
        spec_sections=sheet.spec_sections,
        attributes=sheet.attributes,
        stale=bool(offer.stale),
        checked_at=offer.checked_at,
        page_id=offer.page_id,
        fallback_urls=[url for url in dict.fromkeys(urls) if url and url != offer.url],
        history=history,
    )


def _grouped_specs(
    offers: list[OfferDetail], leader: str | None, attribute_keys: dict[str, str]
) -> list[SpecGroup]:
    """Sources speak of one spec when their labels are alike or name the same attribute."""
    specs: dict[str, Spec] = {}
    claims: dict[tuple[str, object], Claim] = {}
    groups: dict[str | None, list[Spec]] = {}
    for offer in offers:
        used: set[str] = set()
        for label, text in offer.specs.items():
            key = _label_key(label)
            attribute = attribute_keys.get(key)
            if attribute not in offer.attributes or f"={attribute}" in used:
                attribute = None
            key = f"={attribute}" if attribute else f" {label}" if key in used else key
            used.add(key)
            if key not in specs:
                specs[key] = Spec(label, text, [], attribute)
                groups.setdefault(offer.spec_sections.get(label), []).append(specs[key])
            meaning = None
            if len(offers) > 1:
                meaning = str(offer.attributes[attribute]) if attribute else squeeze(text)
            if (key, meaning) not in claims:
                claims[key, meaning] = Claim(text, [])
                specs[key].claims.append(claims[key, meaning])
            claims[key, meaning].sources.append(offer.source)
    for spec in specs.values():
        if len(spec.claims) > 1:
            spec.claims.sort(key=lambda claim: (-len(claim.sources), leader not in claim.sources))
            spec.value = spec.claims[0].value
    return list(starmap(SpecGroup, groups.items()))


_label_key = lru_cache(maxsize=20_000)(squeeze)


def _variants(home: Home, connection: Connection, card: Card) -> list[Card]:
    others = _CARD.where(products.c.family == card.family, products.c.id != card.id)
    rows = connection.execute(others.order_by(products.c.id).limit(MOST_VARIANTS - 1))
    keys = [key for key, attribute in home.verticals.attributes.items() if attribute.variant]

    def place(variant: Card) -> tuple[object, ...]:
        values = (variant.attributes.get(key) for key in keys)
        sizes = [value if isinstance(value, int | float) else float("inf") for value in values]
        return sizes, variant.name, variant.id

    return sorted([card, *(read_card(encoded) for _, encoded in rows)], key=place)


def _major(minor: int | None, currency: str | None) -> int | float | None:
    return None if minor is None else to_major(minor, currency)
