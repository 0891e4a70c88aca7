"""Filters and orders rows by a column. `indexer.whoosh_engine.columns` describes how it is kept."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.compiling import (
    at_address,
    kernel,
    lean_kernel,
    lowest_bit,
    mapped,
    without_lowest,
)
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, BLOCK_ROWS, PEAK_BITS, Integer, Record
from indexer.whoosh_engine.kernels.seeking import first_from, locate

# A sort key is the number of a column, and below it the leading 13 digits of a value.
_VALUE_BITS = 55
_LAST_COLUMN = 2 ** (63 - _VALUE_BITS) - 2
NO_VALUE: int = _LAST_COLUMN + 1 << _VALUE_BITS


@kernel
def column_at(address: Integer) -> Record:
    return at_address(address, np.int64(1), k.COLUMN)[0]


@lean_kernel
def codes_within(column: Record, low: float, past: float) -> tuple[int, int]:
    """The first code, and the one past the last."""
    values = mapped(column.values, np.float64)
    return first_from(values, low) + 1, first_from(values, past) + 1


@lean_kernel
def passing(
    segment: Record,
    column: Record,
    codes: tuple[int, int],
    blocks: Array,
    places: Array,
    out: Array,
) -> None:
    """Each block's mask of the rows that have a code in the span. It uses `places` as it likes."""
    layers, low, span = mapped(column.layers, np.int32), codes[0], np.uint32(codes[1] - codes[0])
    for i in range(len(blocks)):
        out[i] = 0
    for start in range(0, len(layers), segment.live.length << BLOCK_BITS):
        for i in range(len(blocks)):
            mask, first = 0, start + (blocks[i] << BLOCK_BITS)
            for bit in range(BLOCK_ROWS):
                mask |= int(np.uint32(layers[np.uint64(first + bit)] - low) < span) << bit
            out[i] |= mask
    runs, masks = mapped(column.runs, np.uint32), mapped(column.masks, np.int64)
    run_codes = mapped(column.codes, np.int32)
    if len(runs):
        locate(runs, blocks, places)
        for i in range(len(blocks)):
            at = places[i]
            while at < len(runs) and runs[at] >> PEAK_BITS == blocks[i]:
                out[i] |= masks[at] if np.uint32(run_codes[at] - low) < span else 0
                at += 1


@lean_kernel
def first_code(
    segment: Record, column: Record, block: Integer, mask: Integer, sign: Integer
) -> int:
    """The least code of these rows, or the greatest if `sign` is -1. It is 0 if they have none."""
    layers, best = mapped(column.layers, np.int32), NO_VALUE
    for start in range(block << BLOCK_BITS, len(layers), segment.live.length << BLOCK_BITS):
        bits = mask
        while bits:
            code = layers[np.uint64(start + lowest_bit(bits))]
            best = min(best, sign * code if code else NO_VALUE)
            bits = without_lowest(bits)
    runs, masks = mapped(column.runs, np.uint32), mapped(column.masks, np.int64)
    run_codes, at = mapped(column.codes, np.int32), first_from(runs, block << PEAK_BITS)
    while at < len(runs) and runs[at] >> PEAK_BITS == block:
        best = min(best, sign * run_codes[at] if masks[at] & mask else NO_VALUE)
        at += 1
    return 0 if best == NO_VALUE else int(sign * best)


@lean_kernel
def sort_key(segment: Record, number: Integer, order: Array, block: Integer, mask: Integer) -> int:
    """The least among these rows. It compares across segments.

    `order` has a step for each column, with a weight of -1 if it falls.
    """
    for tier in range(len(order)):
        column = column_at(np.int64(order[tier].argument) + number * k.COLUMN_BYTES)
        sign = int(order[tier].weight)
        code = first_code(segment, column, block, mask, sign)
        if code:
            value = np.float64(sign * mapped(column.values, np.float64)[code - 1] + 0.0)
            bits = value.view(np.int64)
            rising = bits ^ (bits >> 63 & 2**63 - 1)  # a negative number's bits run backwards
            within = (rising >> 64 - _VALUE_BITS) + 2 ** (_VALUE_BITS - 1)
            return int(min(tier, _LAST_COLUMN) << _VALUE_BITS | within)
    return NO_VALUE
