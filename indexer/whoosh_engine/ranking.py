"""Finds one segment's matches and its best hits."""

from typing import Any

import numpy as np

from indexer.arrays import NO_ROWS, Array, Rows
from indexer.plan import Plan, Sort
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import bind
from indexer.whoosh_engine.kernels.matching import candidates, match
from indexer.whoosh_engine.kernels.pruning import pruned_hits
from indexer.whoosh_engine.kernels.selection import add_ranks, best_hits
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.program import Program
from indexer.whoosh_engine.segment import Segment

# A row of a table of hits, whose sort key has been made to compare across segments.
Hit = list[Any]

WORTH_PRUNING = 1000  # matches
_NO_SIGNALS = np.empty(0, np.float64)


class Search:
    """A program, bound to one segment."""

    def __init__(self, program: Program, leaf: Leaf) -> None:
        self.leaf = leaf
        self._filters = program.filters(leaf.segment)
        self._nodes = bind(leaf.index, *program.arrays, self._filters)
        self.size: int = self._nodes.item(-1, k.SIZE)  # at least as many rows as match

    def matching(self, rows: Rows | None = None) -> Rows:
        """Of these rows, or of all."""
        return self._match(_NO_SIGNALS, rows)[0]

    def scored(self, plan: Plan) -> tuple[Rows, Array]:
        """All the matches, and their scores."""
        return self._match(self._signal_weights(plan), None)

    def hits_from(self, plan: Plan, bar: int) -> list[Hit]:
        """As `hits` of all the matches, but it may leave out those that score below the bar."""
        if plan.sort is None and self.size > WORTH_PRUNING:
            weights, ranges = self._signal_weights(plan), self.leaf.segment.signal_ranges
            program = self.leaf.index, self._nodes, self._filters, weights, ranges
            table, is_whole = pruned_hits(*program, *self._page(plan), bar)
            if is_whole:
                hits: list[Hit] = table.tolist()
                return hits
        return self.hits(plan, *self.scored(plan))

    def _signal_weights(self, plan: Plan) -> Array:
        weights = dict.fromkeys(self.leaf.segment.signals, 0.0)
        for name, weight in plan.signals:
            if name in weights:
                weights[name] += weight * k.SCORE_UNIT
        return np.array(list(weights.values()), np.float64)

    def _match(self, signal_weights: Array, rows: Rows | None) -> tuple[Rows, Array]:
        index = self.leaf.index
        rows = candidates(index, self._nodes, self._filters) if rows is None else rows
        return match(index, self._nodes, self._filters, signal_weights, rows)

    def _page(self, plan: Plan) -> tuple[Array, Array, Array, int, bool]:
        segment, wanted = self.leaf.segment, plan.offset + plan.limit
        return segment.ids, segment.families, self.leaf.family_codes, wanted, plan.fold

    def hits(self, plan: Plan, rows: Rows, scores: Array) -> list[Hit]:
        """The best of these matches, from the first page to the plan's."""
        segment = self.leaf.segment
        keys = NO_ROWS if plan.sort is None else _sort_keys(plan.sort, segment, rows)
        hits: list[Hit] = best_hits(rows, scores, keys, *self._page(plan)).tolist()
        if plan.sort is not None:
            for hit in hits:
                hit[k.SORT_KEY] = _sort_value(plan.sort, segment, hit[k.SORT_KEY])
        return hits


def _sort_keys(sort: Sort, segment: Segment, rows: Rows) -> Array:
    """Each row's place among the values of all the sort's columns, laid end to end."""
    keys, passed = np.zeros(len(rows), np.int32), 0
    for name in sort.columns:
        if column := segment.column(("number", name)):
            stored = column.layers, column.listed_rows, column.listed_codes, len(column.values)
            if not add_ranks(*stored, sort.descending, rows, keys, passed):
                break
            passed += len(column.values)
    return keys


def _sort_value(sort: Sort, segment: Segment, key: int) -> tuple[int, float]:
    """What a key stands for, which compares across segments."""
    for tier, name in enumerate(sort.columns):
        if column := segment.column(("number", name)):
            values = column.values
            if key < len(values):
                return tier, -values.item(-1 - key) if sort.descending else values.item(key)
            key -= len(values)
    return len(sort.columns), 0.0


def merged(one: list[Hit], other: list[Hit], plan: Plan) -> list[Hit]:
    if not one:
        return other
    firsts: dict[int, Hit] = {}
    for hit in sorted(one + other):
        firsts.setdefault(hit[k.FAMILY if plan.fold else k.ID], hit)
    return list(firsts.values())[: plan.offset + plan.limit]
