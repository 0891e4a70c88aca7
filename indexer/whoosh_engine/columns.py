"""Number and label columns, both coded: code `n` is the `n`th least value, and 0 is no value.

A column is a list of runs, each with a code. Like products lie together, so a label takes few.
Numbers seldom repeat, so they also get a layer, with one code for each row, for as long as enough
rows have one more value. All the columns of a segment share the same few arrays.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from indexer.arrays import NO_ROWS, Array, distinct, joined, run_heads
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, BLOCK_ROWS, PEAK_BITS
from indexer.whoosh_engine.runs import block_count, coded_runs, row_counts, unpacked_rows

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
    runs: tuple[int, int]
    values: tuple[int, int]


class Column:
    def __init__(self, layout: Layout, arrays: Mapping[str, Array], size: int) -> None:
        self._kind = layout.kind
        runs = slice(*layout.runs)
        # Rising numbers, or the encoded list of sorted labels.
        self.values = arrays[f"{layout.kind}_values"][slice(*layout.values)]
        self.arrays = {
            "layers": arrays["layers"][slice(*layout.layers)].reshape(-1, _padded(size)),
            "runs": arrays["column_runs"][runs],  # by rising block
            "masks": arrays["column_masks"][runs],
            "codes": arrays["column_codes"][runs],
            "values": self.values,
        }

    @cached_property
    def labels(self) -> list[str]:
        return msgspec.msgpack.decode(self.values.data, type=list[str])

    def codes_of(self, row: int) -> list[int]:
        arrays = self.arrays
        in_block = (arrays["runs"] >> PEAK_BITS == row >> BLOCK_BITS).nonzero()[0]
        own = in_block[arrays["masks"][in_block] >> row % BLOCK_ROWS & 1 == 1]
        return sorted(
            filter(None, [*arrays["layers"][:, row].tolist(), *arrays["codes"][own].tolist()])
        )

    def entries(self) -> Entries:
        layers, masks = self.arrays["layers"], self.arrays["masks"]
        numbers, layered_rows = layers.nonzero()
        rows = np.concatenate(
            (layered_rows.astype(np.int32), unpacked_rows(self.arrays["runs"], masks))
        )
        listed = self.arrays["codes"].repeat(row_counts(masks))
        order = rows.argsort(kind="stable")
        places = np.concatenate((layers[numbers, layered_rows], listed))[order] - 1
        if self._kind == "label":
            return Entries(rows[order], places, self.labels)
        return Entries(rows[order], self.values[places])


def _padded(size: int) -> int:
    return block_count(size) * BLOCK_ROWS


def column_arrays(
    columns: Mapping[ColumnKey, Sequence[tuple[int, Entries]]], size: int
) -> Iterator[tuple[str, Array]]:
    """The shared arrays, from each column's pieces and the row at which each piece starts."""
    pools: dict[str, list[Array]] = {
        "layers": [NO_ROWS],
        "column_runs": [np.empty(0, np.uint32)],
        "column_masks": [np.empty(0, np.int64)],
        "column_codes": [NO_ROWS],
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
        while kind == "number" and (
            np.count_nonzero(heads := run_heads(rows)) * _ROWS_PER_LAYER_VALUE >= size
        ):
            layers.append(np.zeros(_padded(size), np.int32))
            layers[-1][rows[heads]] = codes[heads]
            rows, codes = rows[~heads], codes[~heads]
        runs, masks, run_codes = coded_runs(rows, codes)
        add("column_masks", masks)
        add("column_codes", run_codes)
        spans = add("layers", joined(layers or [NO_ROWS])), add("column_runs", runs)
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
