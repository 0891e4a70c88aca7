"""Matches offers as they are stored.

Nothing is done while the catalogue has one source. When a second one comes, the offers from before
are a backlog, which is worked off a little at a time.
"""

from collections.abc import Sequence

from catalog.ledger import Ledger
from catalog.matching.links import Linker
from catalog.matching.regrouping import Regrouped, regroup
from catalog.offers import BY_ID, Offer

BACKLOG = "matching_backlog"  # offers up to this ID have yet to be matched
BACKLOG_STEP = 2000


def note_source(ledger: Ledger, site_id: int) -> None:
    """To be called before new offers of this source get their IDs."""
    if "first_source" not in ledger.counters:
        ledger.set_counter("first_source", site_id)
    elif ledger.counters["first_source"] != site_id and BACKLOG not in ledger.counters:
        ledger.set_counter(BACKLOG, ledger.counters["last_offer"])


def match(ledger: Ledger, offers: Sequence[Offer], *, rescore: bool = False) -> Regrouped:
    """Regroups around offers that were just saved, and takes a step through the backlog."""
    linker = Linker(ledger)
    # An offer that returns may find its product changed, with or without a link to show for it.
    touched = {offer.id for offer in offers if offer.id <= ledger.last_old_offer}
    has_decisions = "decisions" in ledger.counters
    if BACKLOG not in ledger.counters:
        return regroup(ledger, linker, touched if has_decisions else ())
    if backlog := ledger.counters[BACKLOG]:
        rest = max(0, backlog - BACKLOG_STEP)
        waiting = set(range(rest + 1, backlog + 1)) - {offer.id for offer in offers}
        offers = [*offers, *ledger.offers(BY_ID, waiting)]
        ledger.set_counter(BACKLOG, rest)
        touched |= waiting if has_decisions else set()
    return regroup(ledger, linker, touched | linker.update(offers, rescore=rescore))
