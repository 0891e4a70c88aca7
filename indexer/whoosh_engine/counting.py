"""Totals, facets and histograms, over the matches of all segments together."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from indexer.arrays import NO_ROWS, Array, Rows, distinct, joined
from indexer.plan import Histogram, histogram_edges
from indexer.whoosh_engine.columns import Column
from indexer.whoosh_engine.kernels.tallies import count_codes, gather_codes, link_families
from indexer.whoosh_engine.leaf import Leaf

Found = list[tuple[Leaf, Rows]]  # no leaf is there without a row


class Labels:
    """One label column across a view: all its labels in order, and each segment's codes in it."""

    def __init__(self, name: str, leaves: Sequence[Leaf]) -> None:
        columns = {leaf: c for leaf in leaves if (c := leaf.segment.column(("label", name)))}
        lists = [column.labels for column in columns.values()]
        self.labels = lists[0] if len(lists) == 1 else list(dict.fromkeys(sorted(chain(*lists))))
        self.columns: dict[Leaf, tuple[Column, Array]] = {}
        code_of: dict[str, int] = {}
        for leaf, column in columns.items():
            recode = NO_ROWS  # its own codes are the view's
            if len(column.labels) < len(self.labels):
                code_of = code_of or {label: code for code, label in enumerate(self.labels, 1)}
                recode = np.array([0, *map(code_of.__getitem__, column.labels)], np.int32)
            self.columns[leaf] = column, recode


class Tally:
    """Counts a set of matches: as products, or, when folding, as families."""

    def __init__(self, found: Found, fold: bool, all_rows: int) -> None:
        self._found = found
        self.total = matches = sum([len(rows) for _, rows in found])
        self._previous = self._sizes = self._last = NO_ROWS
        if fold and matches > 1:
            codes = joined([leaf.family_codes.take(rows) for leaf, rows in found])
            *chains, self.total = link_families(codes, all_rows)
            if self.total < matches:
                self._previous, self._sizes, self._last = chains

    def variants(self, family_codes: list[int]) -> list[int]:
        """How many matches each of these families has. Each has at least one."""
        if not len(self._sizes):
            return [1] * len(family_codes)
        sizes, last = self._sizes.data, self._last.data
        return [sizes[last[code]] for code in family_codes]

    def facet(self, labels: Labels, size: int) -> list[tuple[str, int]]:
        codes, ends, count = [], [], 0
        for leaf, rows in self._found:
            if leaf in labels.columns:
                column, recode = labels.columns[leaf]
                stored = column.layers, column.listed_rows, column.listed_codes
                own_codes, own_ends = gather_codes(*stored, recode, rows, count)
            else:
                own_codes, own_ends = NO_ROWS, np.full(len(rows), count, np.int32)
            codes.append(own_codes)
            ends.append(own_ends)
            count += len(own_codes)
        if not count:
            return []
        names = labels.labels
        keys = count_codes(joined(codes), joined(ends), self._previous, self._sizes, len(names))
        keys.sort()
        return [(names[(key & 0xFFFFFFFF) - 1], -(key >> 32)) for key in keys[:size].tolist()]


def histogram(found: Found, name: str) -> Histogram | None:
    """A product counts once in each bar in which it has a value."""
    columns = []
    for leaf, rows in found:
        if column := leaf.segment.column(("number", name)):
            owners, codes = column.owned_codes(rows)
            if len(codes):
                columns.append((column, owners, codes - 1))
    if not columns:
        return None
    edges = histogram_edges(
        min(float(column.values[places.min()]) for column, _, places in columns),
        max(float(column.values[places.max()]) for column, _, places in columns),
    )
    counts = np.zeros(len(edges) - 1, np.int64)
    for column, owners, places in columns:
        cuts = column.values.searchsorted(edges[1:-1])
        if len(places) > len(column.values):
            bars = cuts.searchsorted(np.arange(len(column.values)), "right").take(places)
        else:
            bars = cuts.searchsorted(places, "right")
        if column.has_repeats:
            bars = distinct(owners.astype(np.int64) * len(counts) + bars) % len(counts)
        counts += np.bincount(bars, minlength=len(counts))
    return Histogram(edges, counts.tolist())
