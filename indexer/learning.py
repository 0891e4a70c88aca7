"""Draws lessons from the query log: which products to lift, and which queries to suggest.

A click far down the page says more than one at the top, since fewer people look there. Each is
therefore weighed by the inverse of the chance that its position was looked at.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from math import hypot, log1p

from catalog import lessons
from catalog.home import Home
from catalog.lessons import Lessons
from catalog.products import current_id
from catalog.tables.admin import LONGEST_LOGGED_QUERY
from catalog.text import squeeze

LEAST_VISITORS = 3  # whose clicks on a product count for anything
MOST_QUERIES = 10_000
MOST_PRODUCTS_PER_QUERY = 20
MOST_POPULAR_PRODUCTS = 10_000
# The chance of a look is taken to fall as position ** -0.8, and no lower than at the 12th.
_POSITION_BIAS = 0.8
_DEEPEST = 12
# Evidence that every query starts with, so that a few clicks give only a part of the lift.
_SCEPTICISM = 10.0

Ballots = dict[int, dict[int, float]]  # by product, the weight of each visitor's click


def learn(home: Home) -> Lessons:
    """Starts afresh from the log each time, so a lesson ends when its clicks are forgotten."""
    learned, shares = Lessons(), {}
    if home.settings.admin.learning:
        connection = home.database.held()
        by_query, overall = _ballots(home)
        evidence = {key: _evidence(ballots) for key, ballots in by_query.items()}
        busiest = sorted(evidence, key=lambda key: -sum(evidence[key].values()))[:MOST_QUERIES]
        learned.lifts = {key: _lifts(evidence[key]) for key in busiest if evidence[key]}
        least = home.settings.admin.suggestion_visitors
        popular = lessons.popular_queries(connection, least, MOST_QUERIES)
        learned.queries = [query for query in popular if len(query) < LONGEST_LOGGED_QUERY]
        shares = _shares(_evidence(overall))
    lessons.save_lessons(home, learned, shares)
    return learned


def _ballots(home: Home) -> tuple[dict[str, Ballots], Ballots]:
    connection = home.database.held()
    live = cache(lambda product: current_id(connection, product))
    by_query: dict[str, Ballots] = defaultdict(lambda: defaultdict(dict))
    overall: Ballots = defaultdict(dict)
    for query, clicked, visitor, position in lessons.votes(connection):
        if (product := live(clicked)) and (key := squeeze(query)):
            weight = min(position, _DEEPEST) ** _POSITION_BIAS
            for voters in (by_query[key][product], overall[product]):
                voters[visitor] = min(weight, voters.get(visitor, weight))
    return by_query, overall


def _evidence(ballots: Ballots) -> dict[int, float]:
    """The sum less its standard error, so that a few lucky clicks far down prove little."""
    return {
        product: sum(voters.values()) - hypot(*voters.values())
        for product, voters in ballots.items()
        if len(voters) >= LEAST_VISITORS
    }


def _lifts(evidence: dict[int, float]) -> dict[int, float]:
    scale = max(evidence.values()) + _SCEPTICISM
    best = _strongest(evidence, MOST_PRODUCTS_PER_QUERY)
    return {product: round(evidence[product] / scale, 2) for product in best}


def _shares(evidence: dict[int, float]) -> dict[int, float]:
    """In tenths, so that few products have to be indexed again each time."""
    scale = log1p(max(evidence.values(), default=0) / _SCEPTICISM + 1)
    best = _strongest(evidence, MOST_POPULAR_PRODUCTS)
    shares = {product: round(log1p(evidence[product] / _SCEPTICISM) / scale, 1) for product in best}
    return {product: share for product, share in shares.items() if share}


def _strongest(evidence: dict[int, float], count: int) -> Iterable[int]:
    return sorted(evidence, key=lambda product: (-evidence[product], product))[:count]
