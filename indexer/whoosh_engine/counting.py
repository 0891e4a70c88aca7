"""Totals, facets and histograms, over the matches of all segments together."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from indexer.plan import Histogram, histogram_edges
from indexer.whoosh_engine.arrays import Array, Rows, distinct, joined
from indexer.whoosh_engine.columns import Column
from indexer.whoosh_engine.leaf import Leaf

Found = list[tuple[Leaf, Rows]]  # no leaf is there without a row

_FEW_TO_PAIR = 500  # up to here, setting aside families of one costs more than it saves


class Labels:
    """One label column across a view: all its labels in order, and each segment's codes in it."""

    def __init__(self, name: str, leaves: Sequence[Leaf]) -> None:
        columns = {leaf: c for leaf in leaves if (c := leaf.segment.column(("label", name)))}
        lists = [column.labels for column in columns.values()]
        self.labels = lists[0] if len(lists) == 1 else list(dict.fromkeys(sorted(chain(*lists))))
        self.columns: dict[Leaf, tuple[Column, Array | None]] = {}
        code_of: dict[str, int] = {}
        for leaf, column in columns.items():
            recode = None
            if len(column.labels) < len(self.labels):
                code_of = code_of or {label: code for code, label in enumerate(self.labels, 1)}
                recode = np.array([0, *map(code_of.__getitem__, column.labels)], np.int32)
            self.columns[leaf] = column, recode


class Tally:
    """Counts a set of matches: as products, or, when folding, as families."""

    def __init__(self, found: Found, fold: bool, all_rows: int) -> None:
        self.total = sum([len(rows) for _, rows in found])
        self._single = found  # matches that count for themselves
        self._shared: list[tuple[Leaf, Rows, Array]] = []  # the others, with their family codes
        if not fold or self.total < 2:
            return
        codes = [leaf.family_codes.take(rows) for leaf, rows in found]
        if self.total <= _FEW_TO_PAIR:
            families = len(distinct(np.concatenate(codes)))
            if families < self.total:
                self._single = []
                self._shared = [(*pair, own) for pair, own in zip(found, codes, strict=True)]
            self.total = families
            return
        every = joined(codes).astype(np.intp)
        places = np.arange(len(every), dtype=np.int32)
        last = np.empty(all_rows, np.int32)  # by family code; only the matches' cells are set
        last[every] = places
        chosen = last.take(every)
        repeats = chosen != places
        self.total -= int(np.count_nonzero(repeats))
        repeats[chosen.compress(repeats)] = True
        self._single, at = [], 0
        for (leaf, rows), own in zip(found, codes, strict=True):
            shared = repeats[at : (at := at + len(rows))]
            if len(single := rows.compress(~shared)):
                self._single.append((leaf, single))
            if len(single) < len(rows):
                self._shared.append((leaf, rows.compress(shared), own.compress(shared)))

    def facet(self, labels: Labels, size: int) -> list[tuple[str, int]]:
        pieces, pairs = [], []
        for leaf, rows in self._single:
            if leaf in labels.columns:
                column, recode = labels.columns[leaf]
                codes = column.codes(rows)
                pieces.append(codes if recode is None else recode.take(codes))
        for leaf, rows, families in self._shared:
            if leaf in labels.columns:
                column, recode = labels.columns[leaf]
                owners, codes = column.owned_codes(rows, families)
                pairs.append((owners, codes if recode is None else recode.take(codes)))
        if pairs:
            pieces.append(_once_for_each_owner(pairs))
        if not pieces:
            return []
        counts = np.bincount(joined(pieces))[1:]
        places = (counts > 0).nonzero()[0]
        counts = counts.take(places)
        order = (-counts).argsort(kind="stable")[:size]
        names = map(labels.labels.__getitem__, places.take(order).tolist())
        return list(zip(names, counts.take(order).tolist(), strict=True))


def _once_for_each_owner(pairs: Sequence[tuple[Array, Array]]) -> Array:
    """The codes of the distinct pairs of an owner and a code."""
    keys = np.concatenate([owners for owners, _ in pairs], dtype=np.int64)
    keys <<= 32
    keys |= joined([codes for _, codes in pairs])
    return distinct(keys).astype(np.int32)


def variant_counts(found: Found, families: list[int]) -> list[int]:
    """How many of the matches each of these distinct families has."""
    wanted = np.array(families)
    matched = joined([leaf.segment.families.take(rows) for leaf, rows in found])
    matched.sort()
    counts: list[int] = (
        matched.searchsorted(wanted, "right") - matched.searchsorted(wanted)
    ).tolist()
    return counts


def histogram(found: Found, name: str) -> Histogram | None:
    """A product counts once in each bar in which it has a value."""
    columns = []
    for leaf, rows in found:
        if column := leaf.segment.column(("number", name)):
            owners, codes = column.owned_codes(rows, rows)
            if np.count_nonzero(filled := codes > 0):
                columns.append((column, owners.compress(filled), codes.compress(filled) - 1))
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
            bars = _once_for_each_owner([(owners, bars)])
        counts += np.bincount(bars, minlength=len(counts))
    return Histogram(edges, counts.tolist())
