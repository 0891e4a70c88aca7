"""Measures ranking against the operator's judged queries."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from catalog.cards import Card
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import cards
from catalog.structured import read_text
from indexer.results import Request
from indexer.searcher import Searcher


class Judged(msgspec.Struct):
    """`gains` grades products by SKU or offer URL. Those in `first` each answer the query alone."""

    query: str
    gains: dict[str, Annotated[float, msgspec.Meta(ge=0)]] = {}
    first: list[str] = []


class Scored(NamedTuple):
    query: str
    ndcg: float
    reciprocal_rank: float
    recall: float
    top: str | None  # the name of the first hit


def read_judged(path: Path) -> list[Judged]:
    judged = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            case = msgspec.json.decode(line, type=Judged)
        except msgspec.DecodeError as error:
            raise UserError(f"{path}, line {number}: {error}") from error
        if not (case.first or any(case.gains.values())):
            raise UserError(f"{path}, line {number}: neither `gains` nor `first` names a product.")
        judged.append(case)
    if not judged:
        raise UserError(f"{path} has no queries.")
    return judged


def evaluate(home: Home, searcher: Searcher, judged: list[Judged], depth: int) -> Iterator[Scored]:
    for case in judged:
        hits = searcher.search(Request(query=case.query, limit=depth, fold=False)).hits
        yield score(case, cards(home.database.held(), [hit.id for hit in hits]), depth)


def score(case: Judged, found: list[Card], depth: int) -> Scored:
    wanted = {key: gain for key, gain in case.gains.items() if gain} or dict.fromkeys(
        case.first, 1.0
    )
    ideal = sorted(wanted.values(), reverse=True) if case.gains else [1.0]
    gains, seen = [], 0
    for card in found:
        keys = {key for offer in card.offers for key in (offer.sku, offer.url) if key in wanted}
        gains.append(max([wanted.pop(key) for key in keys], default=0.0))
        seen += len(keys)
        if keys and not case.gains:
            seen, wanted = 1, {}
    first = next((rank for rank, gain in enumerate(gains, 1) if gain), None)
    return Scored(
        case.query,
        _discounted(gains) / _discounted(ideal[:depth]),
        1 / first if first else 0.0,
        seen / len(ideal),
        found[0].name if found else None,
    )


def _discounted(gains: list[float]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, 1))
