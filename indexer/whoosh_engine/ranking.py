"""Scores the matches of one segment, and picks those that could be on the page."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from indexer import plan
from indexer.whoosh_engine.arrays import Array, Rows, Scores
from indexer.whoosh_engine.matching import (
    AllMatcher,
    FixedMatcher,
    Matcher,
    SomeMatcher,
    TermMatcher,
    Terms,
    bind,
    per_impact,
)
from indexer.whoosh_engine.segment import Postings, Segment

# Sorts as hits do: the place in the plan's sort, the negated score, the ID; and then the family.
Ranked = tuple[tuple[int, float] | None, float, int, int]

_FEW_TO_SORT = 24  # Python sorts this many sooner than arrays can select among them
_MOST_TABLE_CELLS = 1 << 18


class Scorer:
    """A plan's score in one segment: a weighted sum of term impacts, other nodes, and signals."""

    def __init__(self, query: plan.Plan, match: Matcher, segment: Segment, terms: Terms) -> None:
        self.segment = segment
        self.weights: dict[Postings, float] = {}
        self.others: list[Matcher] = []
        self.constant = 0.0
        self.signals = [(name, weight) for name, weight in query.signals if name in segment.signals]
        self._add(match, certain=True)
        weights = self.weights
        for boost in query.boosts:
            if not isinstance(boost, plan.Term):
                if bound := bind(boost, segment, terms):
                    self._add(bound, certain=False)
            elif postings := terms[boost.text]:
                weights[postings] = weights.get(postings, 0.0) + per_impact(boost.weight)

    def _add(self, matcher: Matcher, certain: bool) -> None:
        """`certain` says that every row to be scored matches."""
        if not matcher.scored:
            return
        if isinstance(matcher, TermMatcher):
            postings = matcher.postings
            self.weights[postings] = self.weights.get(postings, 0.0) + matcher.weight
        elif isinstance(matcher, SomeMatcher):
            for child in matcher.children:
                self._add(child, certain=False)
        elif certain and isinstance(matcher, AllMatcher):
            for child in matcher.children:
                self._add(child, certain=True)
        elif certain and isinstance(matcher, FixedMatcher):
            self.constant += matcher.score
        else:
            self.others.append(matcher)

    def ceiling_without_terms(self) -> float:
        ranges = self.segment.signal_ranges
        signals = sum(max(weight * end for end in ranges[name]) for name, weight in self.signals)
        return self.constant + signals + sum(other.ceiling for other in self.others)

    def scores(self, rows: Rows) -> Scores:
        segment, weights = self.segment, self.weights
        scores: Scores
        if 0 < len(weights) * len(rows) <= _MOST_TABLE_CELLS:
            table = segment.impact_table(list(weights), rows)
            # Not `dot`, whose library would start threads.
            scores = np.einsum("t,tr->r", np.array(list(weights.values())), table.astype(float))
        else:
            scores = np.zeros(len(rows))
            for postings, weight in weights.items():
                scores += segment.impacts(postings, rows) * weight
        for other in self.others:
            scores += other.evaluate(rows)[1]
        if self.constant:
            scores += self.constant
        for name, weight in self.signals:
            scores += segment.signals[name].take(rows) * np.float32(weight)
        return scores


def rank(query: plan.Plan, scorer: Scorer, rows: Rows) -> Iterable[Ranked]:
    """Some of the rows, in no order, among which are all that can reach the end of the page."""
    segment, wanted = scorer.segment, query.offset + query.limit
    families = segment.eldest if query.fold else None
    if query.sort is None:
        sure, open_rows = rows[:0], rows
    else:
        keys = _sort_keys(query.sort, segment, rows)
        ahead, level = _split(keys, rows, wanted, families)
        sure, open_rows = rows[ahead], rows[level]
    costs = -scorer.scores(open_rows)
    if len(open_rows) > wanted + _FEW_TO_SORT:
        ahead, level = _split(costs, open_rows, wanted, families)
        if len(level) > wanted + _FEW_TO_SORT:
            tied = open_rows[level]
            level = level[np.concatenate(_split(segment.ids.take(tied), tied, wanted, families))]
        places = np.concatenate((ahead, level))
        open_rows, costs = open_rows[places], costs[places]
    if len(sure):
        open_rows = np.concatenate((sure, open_rows))
        costs = np.concatenate((-scorer.scores(sure), costs))
    return zip(
        repeat(None) if query.sort is None else _sort_values(query.sort, segment, open_rows),
        costs.tolist(),
        segment.ids.take(open_rows).tolist(),
        segment.families.take(open_rows).tolist(),
        strict=False,
    )


def _split(keys: Array, rows: Rows, wanted: int, families: Array | None) -> tuple[Array, Array]:
    """The places below a key, and those at it. Together they hold `wanted` rows or families."""
    reach = wanted if families is None else 2 * wanted
    while True:
        last = min(reach, len(keys)) - 1
        bound = np.partition(keys, last)[last]
        places = (keys <= bound).nonzero()[0]
        if (
            families is None
            or len(places) == len(keys)
            or _holds_distinct(families.take(rows.take(places)), wanted)
        ):
            level = keys.take(places) == bound
            return places[~level], places[level]
        reach = 4 * len(places)


def _holds_distinct(values: Array, count: int) -> bool:
    return len(set(values[: 8 * count].tolist())) >= count or len(np.unique(values)) >= count


def _sort_keys(sort: plan.Sort, segment: Segment, rows: Rows) -> Array:
    """Each row's place among the values of all the sort's columns, laid end to end."""
    keys = np.zeros(len(rows), np.uint32)
    passed = 0
    for name in sort.columns:
        if column := segment.column(("number", name)):
            ranks = column.ranks(rows, sort.descending)
            keys += ranks * (keys == passed) if passed else ranks
            passed += len(column.values)
    return keys


def _sort_values(sort: plan.Sort, segment: Segment, rows: Array) -> list[tuple[int, float]]:
    """What `_sort_keys` stand for, which compares across segments. The rows are in any order."""
    order = rows.argsort()
    keys = np.empty(len(rows), np.int64)
    keys[order] = _sort_keys(sort, segment, rows[order])
    tiers, values = np.full(len(rows), len(sort.columns)), np.zeros(len(rows))
    for tier, name in enumerate(sort.columns):
        if column := segment.column(("number", name)):
            here = (keys >= 0) & (keys < len(column.values))
            tiers[here] = tier
            ranks = keys[here]
            values[here] = -column.values[-1 - ranks] if sort.descending else column.values[ranks]
            keys -= len(column.values)
    return list(zip(tiers.tolist(), values.tolist(), strict=True))


def first_hits(ranked: list[Ranked], wanted: int, fold: bool) -> list[Ranked]:
    ranked.sort()
    if not fold:
        return ranked[:wanted]
    firsts: dict[int, Ranked] = {}
    for hit in ranked:
        if len(firsts) == wanted:
            break
        firsts.setdefault(hit[3], hit)
    return list(firsts.values())
