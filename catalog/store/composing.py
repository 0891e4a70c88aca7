"""Makes each product's card and indexable from its offers, and queues what changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import exists, select

from catalog import pending
from catalog.cards import Card, CardOffer
from catalog.consensus import (
    Voice,
    agreed_attributes,
    agreed_specs,
    by_price,
    majority,
    translation,
    voices_of,
)
from catalog.home import Home
from catalog.indexable import Indexable
from catalog.ledger import Ledger
from catalog.lookup import KEYS, change_for
from catalog.matching.families import family_of
from catalog.matching.incremental import match
from catalog.money import UNKNOWN_CURRENCY, to_major
from catalog.offers import BY_PRODUCT, Offer
from catalog.store.spellings import spellings_of
from catalog.tables.base import fingerprint
from catalog.tables.curation import curation
from catalog.tables.products import indexables, page_notes, products
from catalog.tables.sites import sites
from catalog.upsert import put_rows

# Raise this when sheets, cards or indexables come out differently from the same offers.
RECIPE_VERSION = 2
DOWN_PENALTY = 1.0

_PRODUCT_COLUMNS = ("id", "merged_into", "is_live", "family", "digest", "dropped_at", "card")
_STATES = select(products.c.id, products.c.digest, products.c.merged_into).where(
    products.c.id.in_(KEYS)
)
_IS_BLOCKED = exists().where(curation.c.kind == "block_site", curation.c.subject == sites.c.name)
_SOURCES = select(*sites.c["id", "name", "down_since"], _IS_BLOCKED).where(sites.c.id.in_(KEYS))
_NOTES = select(
    page_notes.c.page_id,
    page_notes.c.authority,
    page_notes.c.penalty,
    page_notes.c.anchor_text,
    page_notes.c.document_text,
).where(page_notes.c.page_id.in_(KEYS))
_encode = msgspec.json.Encoder().encode
_pack = msgspec.msgpack.Encoder().encode


class _Source(NamedTuple):
    name: str
    down_since: int | None
    is_blocked: bool


class _Notes(NamedTuple):
    authority: float | None = None
    penalty: float | None = None
    anchor_text: str | None = None
    document_text: str | None = None


_NO_NOTES = _Notes()


def recipe(home: Home) -> int:
    """Changes with anything, besides the offers, that goes into what is stored about them."""
    settings = home.settings
    parts = RECIPE_VERSION, home.verticals.fingerprint, settings.currency, settings.rates
    return fingerprint(msgspec.json.encode(parts, order="sorted"))


def note_recipe(ledger: Ledger) -> None:
    ledger.set_counter("recipe", recipe(ledger.home))


def settle(
    ledger: Ledger,
    changed: Sequence[Offer],
    to_match: Sequence[Offer] = (),
    *,
    rescore: bool = False,
) -> None:
    """Brings products into line with offers just saved. `to_match` have new content."""
    moved, merged = match(ledger, to_match, rescore=rescore) if to_match else (set(), {})
    fresh = {
        offer.id: [offer]
        for offer in changed
        if offer.id > ledger.last_old_offer and offer.id not in moved
    }
    product_ids = moved | {offer.product_id for offer in changed if offer.id not in fresh}
    compose(ledger, product_ids, fresh=fresh, merged=merged)


def compose(
    ledger: Ledger,
    product_ids: Collection[int],
    *,
    fresh: dict[int, list[Offer]] | None = None,
    merged: dict[int, int] | None = None,
) -> None:
    """`fresh` holds the offers of new products, and `merged` where emptied products went."""
    members: defaultdict[int, list[Offer]] = defaultdict(list, fresh or {})
    for offer in ledger.offers(BY_PRODUCT, set(product_ids)):
        members[offer.product_id].append(offer)
    states = {id: (digest, into) for id, digest, into in ledger.rows(_STATES, set(product_ids))}
    composer = _Composer(ledger, [offer for offers in members.values() for offer in offers])
    shown = {id: voices_of(filter(composer.shows, offers)) for id, offers in members.items()}
    spellings = spellings_of(ledger, (sheet for voices in shown.values() for _, sheet in voices))
    rows: list[tuple[object, ...]] = []
    packed_rows, emptied, queued = [], [], []
    for id in sorted({*product_ids, *members}):
        old_digest, old_target = states.get(id, (None, None))
        if voices := shown.get(id):
            for _, sheet in voices:
                sheet.brand = spellings.get(sheet.brand_key, sheet.brand)
            card, indexable, dropped_at = composer.product(id, voices)
            encoded, packed = _encode(card), _pack(indexable)
            if (digest := fingerprint(encoded + packed)) != old_digest:
                family = None if card.family == id else card.family
                rows.append((id, None, True, family, digest, dropped_at, encoded))
                packed_rows.append((id, packed))
                queued.append(id)
            continue
        target = (merged or {}).get(id, None if id in members else old_target)
        if old_digest is not None or target != old_target:
            rows.append((id, target, False, None, None, None, None))
        if old_digest is not None:
            emptied.append(id)
    connection = ledger.connection
    put_rows(connection, products, _PRODUCT_COLUMNS, rows, replace=True)
    put_rows(connection, indexables, ("id", "packed"), packed_rows, replace=True)
    change_for(connection, indexables.delete(), indexables.c.id, emptied)
    pending.add(connection, queued + emptied)


class _Composer:
    def __init__(self, ledger: Ledger, offers: list[Offer]) -> None:
        self._settings = ledger.home.settings
        site_ids = {offer.site_id for offer in offers}
        page_ids = {offer.page_id for offer in offers if offer.page_id is not None}
        self._sources = {id: _Source(*rest) for id, *rest in ledger.rows(_SOURCES, site_ids)}
        self._notes = {id: _Notes(*rest) for id, *rest in ledger.rows(_NOTES, page_ids)}

    def shows(self, offer: Offer) -> bool:
        """A blocked site's offers stay stored and matched, so that unblocking loses nothing."""
        return not self._sources[offer.site_id].is_blocked

    def product(self, id: int, voices: list[Voice]) -> tuple[Card, Indexable, int | None]:
        """With the time at which its lowest price fell, if its last move was down."""
        offers = by_price([offer for offer, _ in voices], self._settings)
        card = self._card(id, voices, offers)
        cheapest = offers[0]
        fell = card.price is not None and (cheapest.previous_price or 0) > (cheapest.price or 0)
        return card, self._indexable(card, voices), cheapest.priced_at if fell else None

    def _card(self, id: int, voices: list[Voice], by_price: list[Offer]) -> Card:
        lead, sheet = voices[0]
        brand, category, vertical = sheet.brand, lead.category, sheet.vertical
        thumbnail = lead.thumbnail
        if len(voices) > 1:
            brand = majority(sheet.brand for _, sheet in voices)
            category = majority(offer.category for offer, _ in voices)
            vertical = majority(sheet.vertical for _, sheet in voices)
            thumbnail = majority(offer.thumbnail for offer, _ in voices)
        shown = [self._card_offer(offer) for offer in by_price]
        priced = by_price[0].is_current and shown[0].price is not None
        return Card(
            id=id,
            name=lead.name,
            brand=brand,
            category=category,
            family=family_of(voices) or id,
            model=sheet.model or lead.name,
            vertical=vertical,
            thumbnail=thumbnail,
            price=shown[0].price if priced else None,
            currency=shown[0].currency if priced else None,
            in_stock=any(map(_is_in_stock, by_price)),
            attributes=agreed_attributes(voices),
            offers=shown,
            translation=translation(voices) if len(voices) > 1 else None,
        )

    def _card_offer(self, offer: Offer) -> CardOffer:
        return CardOffer(
            id=offer.id,
            source=self._sources[offer.site_id].name,
            sku=offer.sku,
            url=offer.url,
            price=None if offer.price is None else to_major(offer.price, offer.currency),
            currency=offer.currency,
            availability=offer.availability,
            stale=bool(offer.stale),
        )

    def _indexable(self, card: Card, voices: list[Voice]) -> Indexable:
        names, categories, keys = [], [], []
        codes: list[str | None] = []
        texts: list[str | None] = []
        prices: dict[str, float] = {}
        description, accessories = "", 0
        authority, penalty = 0.0, 1.0
        created_at, updated_at = voices[0].offer.created_at, 0
        for offer, sheet in voices:
            source = self._sources[offer.site_id]
            notes = self._notes.get(offer.page_id, _NO_NOTES)
            if offer.name != card.name:
                names.append(offer.name)
            if offer.category != card.category:
                categories.append(offer.category)
            keys.append(sheet.model_key)
            codes += offer.sku, offer.mpn, offer.gtin
            texts += notes.anchor_text, notes.document_text
            description = description or offer.description or ""
            accessories += sheet.is_accessory
            if offer.price is not None and offer.is_current:
                currency = offer.currency or UNKNOWN_CURRENCY
                amount = float(to_major(offer.price, offer.currency))
                prices[currency] = min(amount, prices.get(currency, amount))
            authority = max(authority, notes.authority or 0.0)
            penalty = min(penalty, DOWN_PENALTY if source.down_since else notes.penalty or 0.0)
            created_at = min(created_at, offer.created_at)
            updated_at = max(updated_at, offer.changed_at)
        return Indexable(
            id=card.id,
            family=card.family,
            name=card.name,
            other_names=_distinct(names),
            model_keys=_distinct(keys),
            is_accessory=2 * accessories > len(voices),
            brand=card.brand,
            category=card.category,
            vertical=card.vertical,
            description=description,
            specs=agreed_specs(voices),
            extra_text="\n".join(_distinct(texts)),
            codes=_distinct(codes),
            attributes=card.attributes,
            prices=prices,
            sources=_distinct([offer.source for offer in card.offers]),
            in_stock=card.in_stock,
            has_picture=card.thumbnail is not None,
            authority=authority,
            penalty=penalty,
            created_at=created_at,
            updated_at=updated_at,
            other_categories=_distinct(categories),
        )


def _is_in_stock(offer: Offer) -> bool:
    """A shop that names a price and says nothing of stock is taken to sell the thing."""
    unstated = offer.availability is None and offer.price is not None
    return not offer.stale and (offer.availability == "in_stock" or unstated)


def _distinct(texts: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
