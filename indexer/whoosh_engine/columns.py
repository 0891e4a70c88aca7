"""Number and label columns, both coded: code `n` is the `n`th least value, and 0 is no value.

A column keeps a layer, with one code for each row, for as long as enough rows have one more value.
The rest is listed by row. So a brand takes one layer, a category path a few, and a rare spec none.
All the columns of a segment share the same few arrays.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from indexer.arrays import (
    NO_ROWS,
    Array,
    Rows,
    distinct,
    find,
    join,
    joined,
    run_heads,
)

Kind = Literal["number", "label"]
ColumnKey = tuple[Kind, str]

_ROWS_PER_LAYER_VALUE = 8  # a layer is kept if one row in this many has a value in it


class Entries(NamedTuple):
    """A column on its way into a segment: one entry for each value of a row, by rising row."""

    rows: Array
    values: Array  # numbers, or places in `labels`
    labels: Sequence[str] = ()


class Layout(msgspec.Struct, array_like=True, gc=False):
    """Where one column lies in the shared arrays."""

    kind: Kind
    name: str
    filled: int  # how many rows have a value
    layers: tuple[int, int]
    listed: tuple[int, int]
    values: tuple[int, int]


class Column:
    def __init__(self, layout: Layout, arrays: Mapping[str, Array], size: int) -> None:
        self.layout = layout
        self.layers = arrays["layers"][slice(*layout.layers)].reshape(-1, size)  # [layer, row]
        self.listed_rows = arrays["listed_rows"][slice(*layout.listed)]  # rising, with repeats
        self.listed_codes = arrays["listed_codes"][slice(*layout.listed)]
        self.has_repeats = len(self.layers) > 1 or len(self.listed_rows) > (
            0 if len(self.layers) else layout.filled
        )
        # Rising numbers, or the encoded list of sorted labels.
        self.values = arrays[f"{layout.kind}_values"][slice(*layout.values)]

    @cached_property
    def labels(self) -> list[str]:
        return msgspec.msgpack.decode(self.values.data, type=list[str])

    def listed(self, rows: Rows) -> tuple[Array, Array]:
        """The listed codes of these rows, each with its row's place in `rows`."""
        if len(self.listed_rows) < 4 * len(rows):
            owners, found = find(rows, self.listed_rows)
            return owners[found], self.listed_codes[found]
        owners, places = join(self.listed_rows, rows)
        return owners, self.listed_codes.take(places)

    def owned_codes(self, rows: Rows) -> tuple[Array, Array]:
        """Every pair of one of these rows and a code that it has, in no order."""
        places, listed = self.listed(rows)
        owners = np.concatenate([*[rows] * len(self.layers), rows.take(places)])
        codes = np.concatenate((self.layers.take(rows, axis=1).ravel(), listed))
        filled = codes > 0
        return owners.compress(filled), codes.compress(filled)

    def entries(self) -> Entries:
        rows, codes = self.listed_rows, self.listed_codes
        if len(self.layers):
            layered_rows, layers = self.layers.T.nonzero()
            rows = np.concatenate((layered_rows, rows))
            order = rows.argsort(kind="stable")
            rows = rows[order]
            codes = np.concatenate((self.layers[layers, layered_rows], codes))[order]
        if self.layout.kind == "label":
            return Entries(rows, codes - 1, self.labels)
        return Entries(rows, self.values[codes - 1])


def column_arrays(
    columns: Mapping[ColumnKey, Sequence[tuple[int, Entries]]], size: int
) -> Iterator[tuple[str, Array]]:
    """The shared arrays, from each column's pieces and the row at which each piece starts."""
    pools: dict[str, list[Array]] = {
        "layers": [NO_ROWS],
        "listed_rows": [NO_ROWS],
        "listed_codes": [NO_ROWS],
        "number_values": [np.empty(0, np.float64)],
        "label_values": [np.empty(0, np.uint8)],
    }
    ends = dict.fromkeys(pools, 0)

    def add(pool: str, array: Array) -> tuple[int, int]:
        pools[pool].append(array)
        ends[pool] += array.size
        return ends[pool] - array.size, ends[pool]

    layouts = []
    for (kind, name), pieces in columns.items():
        rows = joined([entries.rows + first for first, entries in pieces])
        if not len(rows):
            continue
        code = _code_labels if kind == "label" else _code_numbers
        codes, values = code([entries for _, entries in pieces])
        filled = int(np.count_nonzero(run_heads(rows)))
        layers = []
        while np.count_nonzero(heads := run_heads(rows)) * _ROWS_PER_LAYER_VALUE >= size:
            layers.append(np.zeros(size, np.int32))
            layers[-1][rows[heads]] = codes[heads]
            rows, codes = rows[~heads], codes[~heads]
        add("listed_codes", codes)
        spans = add("layers", joined(layers or [NO_ROWS])), add("listed_rows", rows)
        layouts.append(Layout(kind, name, filled, *spans, add(f"{kind}_values", values)))
    yield "layouts", packed(layouts)
    for name, pool in pools.items():
        yield name, np.concatenate(pool, dtype=pool[0].dtype)


def _code_numbers(pieces: Sequence[Entries]) -> tuple[Array, Array]:
    values, places = np.unique(joined([piece.values for piece in pieces]), return_inverse=True)
    return (places + 1).astype(np.int32), values


def _code_labels(pieces: Sequence[Entries]) -> tuple[Array, Array]:
    used = [distinct(piece.values.copy()).tolist() for piece in pieces]
    names = [
        [piece.labels[at] for at in places] for piece, places in zip(pieces, used, strict=True)
    ]
    labels = sorted(set(chain.from_iterable(names)))
    code_of = {label: code for code, label in enumerate(labels, 1)}
    codes = []
    for piece, places, piece_names in zip(pieces, used, names, strict=True):
        recode = np.zeros(len(piece.labels), np.int32)
        recode[places] = [code_of[name] for name in piece_names]
        codes.append(recode.take(piece.values))
    return joined(codes), packed(labels)


def packed(value: object) -> Array:
    return np.frombuffer(msgspec.msgpack.encode(value), np.uint8)
