"""A view's segments, columns and signals, as the tables that kernels read."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np

from indexer.arrays import Array
from indexer.plan import Ids
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kin import kin_masks
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.runs import coded_runs

_MOST_COLUMNS = 256
_MOST_LISTS_OF_IDS = 256


class Table:
    """A record for each segment. The addresses in it are good for as long as this object lives."""

    def __init__(self, kind: np.dtype[Any], rows: Iterable[Mapping[str, Any]]) -> None:
        self._rows = list(rows)
        self.records = np.zeros(len(self._rows), kind)  # what a row lacks stays empty
        for record, row in zip(self.records, self._rows, strict=True):
            for name in row.keys() & set(kind.names or ()):
                is_span = isinstance(value := row[name], np.ndarray)
                record[name] = (value.ctypes.data, value.size) if is_span else value
        self.address = self.records.ctypes.data


class Tables:
    def __init__(self, leaves: Sequence[Leaf]) -> None:
        self.segments = Table(
            k.SEGMENT,
            (
                leaf.segment.arrays
                | {"family_codes": leaf.family_codes, "live": leaf.live_masks, "kin": kin}
                for leaf, kin in zip(leaves, kin_masks(leaves), strict=True)
            ),
        )
        self.numbers = lru_cache(_MOST_COLUMNS)(partial(_numbers, leaves))
        self.labels = lru_cache(_MOST_COLUMNS)(partial(_labels, leaves))
        self.signal = lru_cache(_MOST_COLUMNS)(partial(_signal, leaves))
        self.ids = lru_cache(_MOST_LISTS_OF_IDS)(partial(_ids, leaves))


def _numbers(leaves: Sequence[Leaf], name: str) -> Table:
    columns = [leaf.segment.column(("number", name)) for leaf in leaves]
    return Table(k.COLUMN, (column.arrays if column else {} for column in columns))


def _labels(leaves: Sequence[Leaf], name: str) -> tuple[Table, list[str]]:
    """Also the sorted labels of all segments, in which the table's values are places."""
    columns = [leaf.segment.column(("label", name)) for leaf in leaves]
    lists = [column.labels if column else [] for column in columns]
    labels = lists[0] if len(lists) == 1 else list(dict.fromkeys(sorted(chain(*lists))))
    place_of = {label: place for place, label in enumerate(labels)}
    rows = (
        column.arrays | {"values": np.array([place_of[label] for label in own], np.float64)}
        if column
        else {}
        for column, own in zip(columns, lists, strict=True)
    )
    return Table(k.COLUMN, rows), labels


def _signal(leaves: Sequence[Leaf], name: str) -> Table:
    def described(values: Array) -> dict[str, Any]:
        starts = np.arange(0, len(values), k.BLOCK_ROWS)
        lows, highs = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        bounds = {"lows": lows, "highs": highs, "least": lows.min(), "greatest": highs.max()}
        return {"values": values, **bounds}

    signals = [leaf.segment.signals.get(name) for leaf in leaves]
    return Table(k.SIGNAL, ({} if values is None else described(values) for values in signals))


def _ids(leaves: Sequence[Leaf], node: Ids) -> Table:
    """A column of the listed products' scores."""

    def listed(leaf: Leaf) -> dict[str, Array]:
        rows, found = leaf.segment.rows_of(np.array(node.ids, np.int64))
        rows, firsts = np.unique(rows, return_index=True)
        values, places = np.unique(np.array(node.scores, float)[found][firsts], return_inverse=True)
        runs, masks, codes = coded_runs(rows, places + 1)
        return {"runs": runs, "masks": masks, "codes": codes, "values": values}

    return Table(k.COLUMN, map(listed, leaves))
