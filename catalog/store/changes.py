"""Changes to stored offers that come with no new row."""

from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import Connection, select

from catalog.database import in_chunks
from catalog.home import Home
from catalog.ledger import Ledger
from catalog.lookup import KEYS, change_for
from catalog.offers import BY_ID, BY_IMAGE_KEY, BY_PAGE, Offer
from catalog.store.cleaning import web_address
from catalog.store.composing import compose, settle
from catalog.store.identity import address_key
from catalog.tables.matching import match_decisions
from catalog.tables.products import offers, page_notes
from catalog.upsert import put_rows, upsert

OFFERS_AT_A_TIME = 2000

_SIGNAL_COLUMNS = ("page_id", "authority", "penalty", "anchor_text", "document_text")
_SIGNALS = select(*page_notes.c[_SIGNAL_COLUMNS]).where(page_notes.c.page_id.in_(KEYS))
_PRODUCTS_OF_PAGES = BY_PAGE.with_only_columns(offers.c.product_id)


class PageSignals(msgspec.Struct, frozen=True):
    """What ranking knows of a page. None leaves a signal as it is."""

    authority: float | None = None
    penalty: float | None = None
    anchor_text: str | None = None
    document_text: str | None = None


def retire_pages(home: Home, connection: Connection, page_ids: Iterable[int]) -> int:
    """Takes the pages' offers out of the catalogue until they are stored again, and counts them."""
    ledger = Ledger(home, connection)
    return _retire(ledger, ledger.offers(BY_PAGE, set(page_ids)))


def retire_offers(home: Home, connection: Connection, offer_ids: Iterable[int]) -> int:
    ledger = Ledger(home, connection)
    chunks = in_chunks(sorted(set(offer_ids)), OFFERS_AT_A_TIME)
    return sum(_retire(ledger, ledger.offers(BY_ID, chunk)) for chunk in chunks)


def confirm_pages(home: Home, connection: Connection, page_ids: Iterable[int]) -> None:
    """The pages were seen again, unchanged."""
    ledger = Ledger(home, connection)
    page_ids = set(page_ids)
    stale = ledger.offers(_STALE_BY_PAGE, page_ids)
    confirm = offers.update().values(checked_at=ledger.now, stale=False).where(~offers.c.retired)
    change_for(connection, confirm, offers.c.page_id, page_ids)
    compose(ledger, {offer.product_id for offer in stale})


def set_thumbnails(
    home: Home, connection: Connection, site_id: int, thumbnails: Mapping[str, str]
) -> None:
    """`thumbnails` has a key of `catalog.images` for the address of each image."""
    ledger = Ledger(home, connection)
    keys = {address_key(site_id, url) or 0: key for url, key in thumbnails.items()}
    changed = []
    for offer in ledger.offers(BY_IMAGE_KEY, keys.keys()):
        if offer.thumbnail != (key := keys[offer.image_key or 0]):
            offer.thumbnail = key
            changed.append(offer)
    ledger.save(changed)
    settle(ledger, changed)


def set_page_signals(
    home: Home, connection: Connection, signals: Mapping[int, PageSignals]
) -> None:
    ledger = Ledger(home, connection)
    for chunk in in_chunks(sorted(signals), OFFERS_AT_A_TIME):
        stored = {row[0]: tuple(row) for row in ledger.rows(_SIGNALS, chunk)}
        changed = []
        for page_id in chunk:
            old = stored.get(page_id, (page_id, None, None, None, None))
            given = page_id, *msgspec.structs.astuple(signals[page_id])
            new = tuple(was if now is None else now for was, now in zip(old, given, strict=True))
            if new != old:
                changed.append(new)
        put_rows(connection, page_notes, _SIGNAL_COLUMNS, changed, replace=True)
        affected = ledger.rows(_PRODUCTS_OF_PAGES, [row[0] for row in changed])
        compose(ledger, {product_id for (product_id,) in affected})


def set_fallback_urls(
    home: Home, connection: Connection, page_id: int, urls: Iterable[str]
) -> None:
    """Other addresses that show the same as this page."""
    lines = "\n".join(dict.fromkeys(filter(None, map(web_address, urls)))) or None
    row = {"page_id": page_id, "fallback_urls": lines}
    upsert(connection, page_notes, [row], update=["fallback_urls"])


def refresh_site(home: Home, connection: Connection, site_id: int) -> None:
    """Passes on a change in the site's name, state or blocking to its products."""
    ledger = Ledger(home, connection)
    live = select(offers.c.product_id).where(offers.c.site_id == site_id, ~offers.c.retired)
    for chunk in in_chunks(sorted(set(ledger.ids(live))), OFFERS_AT_A_TIME):
        compose(ledger, chunk)


def remove_site_offers(home: Home, connection: Connection, site_id: int) -> None:
    """Deletes the source's offers for good, with their history."""
    ledger = Ledger(home, connection)
    ids = ledger.ids(select(offers.c.id).where(offers.c.site_id == site_id))
    for chunk in in_chunks(ids, OFFERS_AT_A_TIME):
        removed = ledger.offers(BY_ID, chunk)
        _retire(ledger, removed)
        page_ids = {offer.page_id for offer in removed if offer.page_id is not None}
        change_for(connection, page_notes.delete(), page_notes.c.page_id, page_ids)
        for end in match_decisions.c["low_id", "high_id"]:
            change_for(connection, match_decisions.delete(), end, chunk)
        change_for(connection, offers.delete(), offers.c.id, chunk)


_STALE_BY_PAGE = BY_PAGE.where(offers.c.stale, ~offers.c.retired)


def _retire(ledger: Ledger, found: list[Offer]) -> int:
    live = [offer for offer in found if not offer.retired]
    for offer in live:
        offer.retired = True
    retire = offers.update().values(retired=True)
    change_for(ledger.connection, retire, offers.c.id, [offer.id for offer in live])
    settle(ledger, live, live)
    return len(live)
