"""The operator's merges and splits. They are kept by offer, so they outlive any recrawl."""

from itertools import product

import msgspec
from sqlalchemy import ColumnElement, Exists, exists, select

from catalog.cards import Card
from catalog.errors import UserError
from catalog.home import Home
from catalog.ledger import Ledger
from catalog.matching.links import Linker
from catalog.matching.regrouping import regroup
from catalog.offers import BY_ID, BY_PRODUCT, Offer
from catalog.products import cards, current_id
from catalog.store.composing import compose
from catalog.tables.matching import match_decisions, match_links
from catalog.tables.products import offers, products
from catalog.upsert import put_rows


class DoubtfulPair(msgspec.Struct):
    one: Card
    other: Card
    score: int


def merge_products(home: Home, one: int, other: int) -> int:
    """Makes two products one, whatever matching thinks. Returns the ID that remains."""
    with home.database.writing() as connection:
        ledger = Ledger(home, connection)
        left, right = _offers_of(ledger, one), _offers_of(ledger, other)
        if left[0].product_id != right[0].product_id:
            _decide(ledger, left, right, together=True)
        return ledger.offers(BY_ID, [left[0].id])[0].product_id


def split_offer(home: Home, offer_id: int) -> int:
    """Takes an offer out of its product, and returns the ID of the product that it is in now."""
    with home.database.writing() as connection:
        ledger = Ledger(home, connection)
        found = ledger.offers(BY_ID, [offer_id]) if 0 < offer_id < 2**63 else []
        if not found or found[0].retired:
            raise UserError(f"There is no offer {offer_id}.")
        mates = [o for o in ledger.offers(BY_PRODUCT, [found[0].product_id]) if o.id != offer_id]
        if all(mate.retired for mate in mates):
            raise UserError(f"Offer {offer_id} is already the only one of its product.")
        _decide(ledger, found, mates, together=False)
        return ledger.offers(BY_ID, [offer_id])[0].product_id


def keep_apart(home: Home, one: int, other: int) -> None:
    """Settles a doubtful pair: these two products are not the same."""
    with home.database.writing() as connection:
        ledger = Ledger(home, connection)
        left, right = _offers_of(ledger, one), _offers_of(ledger, other)
        if left[0].product_id == right[0].product_id:
            raise UserError(f"{one} and {other} are one product. Split an offer from it instead.")
        _decide(ledger, left, right, together=False)


def doubtful(home: Home, limit: int) -> list[DoubtfulPair]:
    """Products that may be the same but were left apart, likeliest first."""
    low, high, left, right = (offers.alias() for _ in range(4))
    share_a_source = exists().where(
        left.c.product_id == low.c.product_id,
        right.c.product_id == high.c.product_id,
        left.c.site_id == right.c.site_id,
        ~left.c.retired,
        ~right.c.retired,
    )
    decided = exists().where(
        match_decisions.c.low_id == low.c.id, match_decisions.c.high_id == high.c.id
    )
    query = (
        select(low.c.product_id, high.c.product_id, match_links.c.score)
        .join_from(match_links, low, low.c.id == match_links.c.low_id)
        .join(high, high.c.id == match_links.c.high_id)
        .where(low.c.product_id != high.c.product_id, ~share_a_source, ~decided)
        .where(_is_shown(low.c.product_id), _is_shown(high.c.product_id))
        .order_by(match_links.c.score.desc(), match_links.c.low_id, match_links.c.high_id)
    )
    scores: dict[tuple[int, int], int] = {}
    with home.database.reading() as connection:
        with connection.execute(query) as rows:
            for one, other, points in rows:
                if len(scores) >= limit:
                    break
                scores.setdefault((min(one, other), max(one, other)), points)
        shown = {card.id: card for card in cards(connection, [id for p in scores for id in p])}
    return [DoubtfulPair(shown[one], shown[other], n) for (one, other), n in scores.items()]


def _is_shown(product_id: ColumnElement[int]) -> Exists:
    return exists().where(products.c.id == product_id, products.c.is_live)


def _offers_of(ledger: Ledger, product_id: int) -> list[Offer]:
    id = current_id(ledger.connection, product_id)
    if id is None:
        raise UserError(f"There is no product {product_id}.")
    return [offer for offer in ledger.offers(BY_PRODUCT, [id]) if not offer.retired]


def _decide(ledger: Ledger, left: list[Offer], right: list[Offer], *, together: bool) -> None:
    pairs = [sorted((one.id, other.id)) for one, other in product(left, right)]
    rows = [(low, high, together, ledger.now) for low, high in pairs]
    put_rows(ledger.connection, match_decisions, match_decisions.c.keys(), rows, replace=True)
    ledger.set_counter("decisions", 1)
    regrouped = regroup(ledger, Linker(ledger), [offer.id for offer in left + right])
    compose(ledger, regrouped.products, merged=regrouped.merged)
