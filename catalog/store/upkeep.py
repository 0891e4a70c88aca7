"""Work over the whole catalogue, in short transactions so that other writers get their turn."""

from collections.abc import Callable

from sqlalchemy import select

from catalog import clock
from catalog.database import in_chunks
from catalog.home import Home
from catalog.ledger import Ledger, collector_paused, read_counters
from catalog.matching.incremental import BACKLOG, match
from catalog.offers import BY_ID
from catalog.store.changes import OFFERS_AT_A_TIME
from catalog.store.composing import compose, note_recipe, recipe, settle
from catalog.store.sheets import renewed_sheet
from catalog.tables.products import offers

Progress = Callable[[int, int], None]


def expire_stale(home: Home) -> int:
    """Marks crawled offers that have not been seen for too long, and counts those that changed."""
    cutoff = clock.now() - home.settings.stale_days * clock.DAY
    is_old = offers.c.checked_at < cutoff
    wrong = select(offers.c.id).where(
        offers.c.page_id >= 0, ~offers.c.retired, offers.c.stale != is_old
    )
    with home.database.reading() as connection:
        ids = list(connection.scalars(wrong))
    count = 0
    for chunk in in_chunks(ids, OFFERS_AT_A_TIME):
        with home.database.writing() as connection:
            ledger = Ledger(home, connection)
            found = ledger.offers(BY_ID, chunk)
            changed = [offer for offer in found if offer.stale != (offer.checked_at < cutoff)]
            for offer in changed:
                offer.stale = not offer.stale
            ledger.save(changed)
            settle(ledger, changed)
            count += len(changed)
    return count


def recompose_if_outdated(home: Home, progress: Progress | None = None) -> None:
    """Works every offer through again if the verticals or the exchange rates have changed.

    Also matches the offers that were stored while the catalogue had a single source.
    """
    with home.database.reading() as connection:
        counters = read_counters(connection)
    last = counters.get("last_offer", 0)
    if last and counters.get("recipe") != recipe(home):
        _recompose(home, last, progress)
    total = backlog = counters.get(BACKLOG, 0)
    while backlog:
        with collector_paused(), home.database.writing() as connection:
            ledger = Ledger(home, connection)
            moved, merged = match(ledger, ())
            compose(ledger, moved, merged=merged)
            backlog = ledger.counters[BACKLOG]
        if progress:
            progress(total - backlog, total)


def _recompose(home: Home, last: int, progress: Progress | None) -> None:
    for chunk in in_chunks(range(1, last + 1), OFFERS_AT_A_TIME):
        with collector_paused(), home.database.writing() as connection:
            ledger = Ledger(home, connection)
            found = ledger.offers(BY_ID, chunk)
            changed = []
            for offer in found:
                if (sheet := renewed_sheet(home, offer)) != offer.sheet:
                    offer.sheet = sheet
                    changed.append(offer)
            ledger.save(changed)
            settle(ledger, found, found, rescore=True)
            if chunk[-1] == last:
                note_recipe(ledger)
        if progress:
            progress(chunk[-1], last)
