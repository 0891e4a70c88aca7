"""Moves offers between products after their links or the operator's decisions have changed.

A product has the ID of its first offer, and that offer never leaves it for a product with a higher
ID. So redirects only lead downwards, and an offer that is split off gets its own old ID back.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import bindparam, select

from catalog.ledger import Ledger
from catalog.lookup import KEYS
from catalog.matching.clusters import cluster
from catalog.matching.links import Linker, Pair, links_of
from catalog.matching.scoring import LIKELY, MARGIN
from catalog.tables.base import fingerprint
from catalog.tables.matching import match_decisions
from catalog.tables.products import offers

_PLACE = select(*offers.c["id", "product_id", "retired", "name", "sku", "url", "gtin"])
_PRODUCT_IDS = select(offers.c.product_id).where(offers.c.id.in_(KEYS))
_BY_PRODUCT = _PLACE.where(offers.c.product_id.in_(KEYS))
_DECISIONS = [
    select(*match_decisions.c["low_id", "high_id", "together"]).where(end.in_(KEYS))
    for end in match_decisions.c["low_id", "high_id"]
]
_MOVE = offers.update().where(offers.c.id == bindparam("offer")).values(product_id=bindparam("to"))


class Regrouped(NamedTuple):
    products: set[int]  # that gained or lost an offer
    merged: dict[int, int]  # where each emptied product went


class _Place(NamedTuple):
    product_id: int
    retired: bool
    content: int


def regroup(ledger: Ledger, linker: Linker, offer_ids: Iterable[int]) -> Regrouped:
    places, links, decisions = _region(ledger, set(offer_ids))
    live = {id: place.content for id, place in places.items() if not place.retired}
    traits = linker.traits({id for pair in (*links, *decisions) for id in pair})
    # The operator's merges hold through an offer that is retired for now.
    held = {id: 0 for pair, together in decisions.items() if together for id in pair}
    groups = cluster(held | live, traits, links, decisions)
    targets = _targets(places, [[id for id in group if id in live] for group in groups])
    moves = {id: to for id, to in targets.items() if to != places[id].product_id}
    if moves:
        ledger.connection.execute(_MOVE, [{"offer": id, "to": to} for id, to in moves.items()])
    kept = set(targets.values())
    left = {places[id].product_id: to for id, to in sorted(moves.items(), reverse=True)}
    merged = {product: to for product, to in left.items() if product not in kept}
    return Regrouped({*left, *moves.values()}, merged)


def _region(
    ledger: Ledger, frontier: set[int]
) -> tuple[dict[int, _Place], dict[Pair, int], dict[Pair, bool]]:
    """Everything tied to these offers by a product, a link that can matter, or a decision."""
    places: dict[int, _Place] = {}
    links: dict[Pair, int] = {}
    decisions: dict[Pair, bool] = {}
    while frontier:
        product_ids = {product_id for (product_id,) in ledger.rows(_PRODUCT_IDS, frontier)}
        found = {
            id: _Place(product_id, retired, fingerprint(repr(rest)))
            for id, product_id, retired, *rest in ledger.rows(_BY_PRODUCT, product_ids)
        }
        places |= found
        ties = {
            p: points for p, points in links_of(ledger, found).items() if points > LIKELY - MARGIN
        }
        decided = {
            (low, high): bool(together)
            for end in (_DECISIONS if ledger.counters.get("decisions") else ())
            for low, high, together in ledger.rows(end, found.keys())
        }
        links |= ties
        decisions |= decided
        frontier = {id for pair in (*ties, *decided) for id in pair if id not in places}
    return places, links, decisions


def _targets(places: dict[int, _Place], groups: list[list[int]]) -> dict[int, int]:
    """The product of each offer. A product's ID, and its retired offers, follow its eldest."""
    eldest: dict[int, int] = {}
    retired: defaultdict[int, list[int]] = defaultdict(list)
    for id, place in sorted(places.items()):
        if place.retired:
            retired[place.product_id].append(id)
        else:
            eldest.setdefault(place.product_id, id)
    targets = {id: place.product_id for id, place in places.items()}
    for group in filter(None, groups):
        inherited = [places[id].product_id for id in group if eldest[places[id].product_id] == id]
        followers = [id for product_id in inherited for id in retired[product_id]]
        targets |= dict.fromkeys(group + followers, min(group + inherited))
    return targets
