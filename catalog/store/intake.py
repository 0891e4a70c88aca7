"""The one path by which a row is stored, whether it was crawled, pushed or imported."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
from sqlalchemy import Connection

from catalog.home import Home
from catalog.ledger import Ledger, collector_paused
from catalog.lookup import change_for
from catalog.matching.incremental import note_source
from catalog.money import to_minor
from catalog.offers import BY_IMAGE_KEY, Offer
from catalog.rows import Row
from catalog.store.cleaning import clean_row
from catalog.store.composing import note_recipe, settle
from catalog.store.identity import KnownOffers, address_key, lookup_key, repeat_key
from catalog.store.sheets import sheet_of
from catalog.tables.base import fingerprint
from catalog.tables.products import offers, price_history
from catalog.upsert import put_rows

MOST_OTHER_URLS = 8
_encode = msgspec.json.Encoder().encode


@dataclass
class Stored:
    """Counts of rows. A retired offer that returns counts as changed."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    offer_ids: list[int] = field(default_factory=list)  # of each row, in order
    retired: int = 0  # offers that their page no longer shows


def store_rows(
    home: Home,
    connection: Connection,
    site_id: int,
    rows: Sequence[Row],
    *,
    page_id: int | None = None,
    taken: Collection[int] = frozenset(),
) -> Stored:
    """Stores rows in the caller's transaction. With `page_id`, they are all that the page offers.

    A feed that comes in several batches passes as `taken` the set of offer IDs of its earlier ones.
    A later row that merely looks like one of those is then stored beside it, not over it.
    """
    return _store(home, connection, site_id, [(page_id, rows)], taken)


def store_pages(
    home: Home, connection: Connection, site_id: int, pages: Mapping[int, Sequence[Row]]
) -> Stored:
    return _store(home, connection, site_id, list(pages.items()), ())


@collector_paused()
def _store(
    home: Home,
    connection: Connection,
    site_id: int,
    groups: list[tuple[int | None, Sequence[Row]]],
    taken: Collection[int],
) -> Stored:
    verticals = home.verticals
    cleaned = [(page_id, [clean_row(row, verticals) for row in rows]) for page_id, rows in groups]
    sighted = [(page, [_sighting(site_id, page, row) for row in rows]) for page, rows in cleaned]
    everything = [offer for _, sightings in sighted for offer in sightings]
    ledger = Ledger(home, connection)
    page_ids = [page_id for page_id, _ in groups if page_id is not None]
    known = KnownOffers(ledger, site_id, everything, page_ids)
    sheets = known.sheets()
    for offer, row in zip(everything, (row for _, rows in cleaned for row in rows), strict=True):
        offer.sheet = sheets.get(offer.digest) or sheet_of(home, row)
    intake = _Intake(ledger, known)
    for page_id, sightings in sighted:
        intake.take(page_id, sightings, taken)
    if intake.stored.added:
        note_source(ledger, site_id)
    intake.write()
    return intake.stored


def _sighting(site_id: int, page_id: int | None, row: Row) -> Offer:
    """The offer that a clean row would be, as yet without IDs, times and sheet."""
    return Offer(
        id=0,
        site_id=site_id,
        product_id=0,
        page_id=page_id,
        lookup_key=lookup_key(site_id, row.sku, row.name, crawled=page_id is not None),
        url_key=address_key(site_id, row.url),
        image_key=address_key(site_id, row.image),
        digest=fingerprint(_encode(row)),
        retired=False,
        stale=False,
        created_at=0,
        changed_at=0,
        checked_at=0,
        price=None if row.price is None else to_minor(row.price, row.currency),
        list_price=None if row.list_price is None else to_minor(row.list_price, row.currency),
        currency=row.currency,
        previous_price=None,
        priced_at=None,
        availability=row.availability,
        rating=row.rating,
        gtin=row.gtin,
        thumbnail=None,
        name=row.name,
        sku=row.sku,
        url=row.url,
        other_urls=None,
        brand=row.brand,
        category=row.category,
        mpn=row.mpn,
        image=row.image,
        description=row.description,
        sheet="",
    )


class _Intake:
    """Works out a batch in memory, and then writes it with a few statements."""

    def __init__(self, ledger: Ledger, known: KnownOffers) -> None:
        self.stored = Stored()
        self._ledger = ledger
        self._known = known
        self._last_id = ledger.last_old_offer
        self._written: dict[int, Offer] = {}
        self._to_match: set[int] = set()
        self._confirmed: set[int] = set()
        self._prices: list[tuple[int, int | None, str | None, int]] = []

    def take(self, page_id: int | None, sightings: list[Offer], taken: Collection[int]) -> None:
        keys = list(map(repeat_key, sightings))
        last = dict(zip(keys, sightings, strict=True))
        distinct = list(last.values())
        claims = self._known.claim(distinct, page_id, taken)
        for sighting, before in zip(distinct, claims, strict=True):
            if before is None:
                self._add(sighting)
            else:
                self._update(sighting, before)
        ids = [last[key].id for key in keys]
        self.stored.offer_ids += ids
        self.stored.unchanged += len(sightings) - len(distinct)
        if page_id is not None:
            self._retire_others(page_id, set(ids))

    def write(self) -> None:
        ledger = self._ledger
        if ledger.last_old_offer == 0:
            note_recipe(ledger)
        ledger.set_counter("last_offer", self._last_id)
        self._share_thumbnails()
        ledger.save(self._written.values())
        columns = ("offer_id", "price", "currency", "seen_at")
        put_rows(ledger.connection, price_history, columns, self._prices)
        confirm = offers.update().values(checked_at=ledger.now)
        change_for(ledger.connection, confirm, offers.c.id, self._confirmed)
        to_match = [offer for id, offer in self._written.items() if id in self._to_match]
        settle(ledger, list(self._written.values()), to_match)

    def _add(self, offer: Offer) -> None:
        self._last_id += 1
        offer.id = offer.product_id = self._last_id
        offer.created_at = offer.changed_at = offer.checked_at = self._ledger.now
        if offer.price is not None:
            self._note_price(offer)
        self.stored.added += 1
        self._keep(offer, match=True)

    def _update(self, offer: Offer, before: Offer) -> None:
        offer.id, offer.product_id = before.id, before.product_id
        if offer.page_id is None and before.page_id is not None:
            # A pushed row updates a crawled offer, which stays its page's.
            offer.page_id = before.page_id
            offer.lookup_key = lookup_key(offer.site_id, offer.sku, offer.name, crawled=True)
        same = offer.digest == before.digest and not before.retired
        self.stored.unchanged += same
        self.stored.changed += not same
        if same and not before.stale and offer.page_id == before.page_id:
            if before.page_id is not None:
                self._confirmed.add(before.id)
            return
        offer.created_at, offer.checked_at = before.created_at, self._ledger.now
        offer.changed_at = before.changed_at if same else self._ledger.now
        offer.previous_price, offer.priced_at = before.previous_price, before.priced_at
        offer.other_urls = _other_urls(offer, before)
        if offer.image == before.image:
            offer.thumbnail = before.thumbnail
        new_currency = offer.currency != before.currency
        if offer.price != before.price or (new_currency and offer.price is not None):
            offer.previous_price = None if new_currency else before.price
            self._note_price(offer)
        self._keep(offer, match=not same)

    def _retire_others(self, page_id: int, shown: set[int]) -> None:
        for offer in self._known.on_page(page_id):
            if offer.id not in shown and not offer.retired:
                offer.retired = True
                self.stored.retired += 1
                self._keep(offer, match=True)

    def _note_price(self, offer: Offer) -> None:
        offer.priced_at = self._ledger.now
        self._prices.append((offer.id, offer.price, offer.currency, self._ledger.now))

    def _keep(self, offer: Offer, *, match: bool) -> None:
        self._written[offer.id] = offer
        if match:
            self._to_match.add(offer.id)
        if offer.page_id is not None:
            self._known.remember(offer)

    def _share_thumbnails(self) -> None:
        """An image that another offer of the source has already need not be fetched again."""
        wanting = [o for o in self._written.values() if o.image_key and not o.thumbnail]
        keys = {offer.image_key for offer in wanting if offer.image_key}
        thumbnails = dict(self._ledger.rows(_THUMBNAILS, keys))
        for offer in wanting:
            offer.thumbnail = thumbnails.get(offer.image_key)


_THUMBNAILS = (
    BY_IMAGE_KEY.with_only_columns(offers.c.image_key, offers.c.thumbnail)
    .where(offers.c.thumbnail.is_not(None))
    .distinct()
)


def _other_urls(offer: Offer, before: Offer) -> str | None:
    """When another page shows the offer, the page that showed it before stays as a fallback."""
    urls = before.other_urls.split("\n") if before.other_urls else []
    if before.url and not before.retired and before.page_id not in (None, offer.page_id):
        urls.insert(0, before.url)
    kept = [url for url in dict.fromkeys(urls) if url != offer.url]
    return "\n".join(kept[:MOST_OTHER_URLS]) or None
