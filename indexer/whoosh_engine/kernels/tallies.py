"""Counts a table of matches: in all, by label, and by the bars of a histogram.

When folding, a row that is alone in its family counts by its bit. Only the others are looked at.
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.columns import codes_within, first_code, passing
from indexer.whoosh_engine.kernels.compiling import (
    bit_count,
    kernel,
    lean_kernel,
    lowest_bit,
    mapped,
    without_lowest,
)
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, BLOCK_ROWS, PEAK_BITS, Integer, Record
from indexer.whoosh_engine.kernels.matching import STRETCH, part_of
from indexer.whoosh_engine.kernels.seeking import heap_of, locate, pop_highest

_SCATTERING = np.uint64(0x5851F42D4C957F2D)  # odd, with well-mixed bits


@lean_kernel
def _is_new(seen: Array, key: Integer) -> bool:
    """Adds a key, which is not 0, to a hash set that has room."""
    at = np.int64(np.uint64(key) * _SCATTERING >> np.uint64(32)) & len(seen) - 1
    while seen[at] != key:
        if seen[at] == 0:
            seen[at] = key
            return True
        at = at + 1 & len(seen) - 1
    return False


@lean_kernel
def _split_count(segments: Array, found: Array, fold: bool) -> tuple[int, int]:
    """How many rows count by their bits, and how many are left."""
    alone = related = 0
    for i in range(found.shape[1]):
        mask, kin = found[k.MASK, i], mapped(segments[found[k.IN_SEGMENT, i]].kin, np.int64)
        own = mask & kin[np.uint64(found[k.IN_BLOCK, i])] if fold else 0
        alone, related = alone + bit_count(mask ^ own), related + bit_count(own)
    return alone, related


@kernel
def _empty_set(keys: Integer) -> Array:
    size = 2 * BLOCK_ROWS
    while size < 2 * keys:
        size *= 2
    return np.zeros(size, np.int64)


@lean_kernel
def _new_families(segment: Record, block: Integer, bits: Integer, tag: Integer, seen: Array) -> int:
    """How many of these rows' families were not yet seen with this tag, which is not 0."""
    family_codes, count, before = mapped(segment.family_codes, np.int32), 0, -1
    while bits:
        family = family_codes[np.uint64(block << BLOCK_BITS | lowest_bit(bits))]
        if family != before:
            count += _is_new(seen, tag << 32 | family)
        before, bits = family, without_lowest(bits)
    return count


@lean_kernel
def _count_families(segments: Array, found: Array, seen: Array) -> int:
    count = 0
    for i in range(found.shape[1]):
        segment, block = segments[found[k.IN_SEGMENT, i]], found[k.IN_BLOCK, i]
        related = found[k.MASK, i] & mapped(segment.kin, np.int64)[np.uint64(block)]
        count += _new_families(segment, block, related, np.int64(1), seen) if related else 0
    return count


@kernel
def count_matches(segments: Array, found: Array, fold: bool) -> int:
    alone, related = _split_count(segments, found, fold)
    return alone + (_count_families(segments, found, _empty_set(related)) if related else 0)


@lean_kernel
def _add_labels(
    segments: Array,
    found: Array,
    fold: bool,
    columns: Array,
    places: Array,
    seen: Array,
    counts: Array,
    met: Array,
) -> int:
    """Fills `counts`, and lists those labels in `met`. Returns how many, or -1 if `seen` fills."""
    pairs = met_count = 0
    for number in range(len(segments)):
        segment, column = segments[number], columns[number]
        runs, run_masks = mapped(column.runs, np.uint32), mapped(column.masks, np.int64)
        codes, values = mapped(column.codes, np.int32), mapped(column.values, np.float64)
        kin, (start, end) = mapped(segment.kin, np.int64), part_of(found, number)
        blocks, masks = found[k.IN_BLOCK, start:end], found[k.MASK, start:end]
        for i in range(len(blocks) if len(runs) else 0):
            if i % STRETCH == 0:
                locate(runs, blocks[i : i + STRETCH], places)
            at, block, mask = np.uint64(places[i % STRETCH]), blocks[i], masks[i]
            related = mask & kin[np.uint64(block)] if fold else 0
            while at < np.uint64(len(runs)) and runs[at] >> PEAK_BITS == block:
                label = np.uint32(values[np.uint32(codes[at] - 1)])
                count = bit_count(run_masks[at] & (mask ^ related))
                if run_masks[at] & related:
                    if 4 * (pairs + BLOCK_ROWS) > 3 * len(seen):
                        return -1
                    tag = np.int64(label) + 1
                    new = _new_families(segment, block, run_masks[at] & related, tag, seen)
                    pairs, count = pairs + new, count + new
                met[np.uint64(met_count)] = label
                met_count += (counts[label] == 0) & (count > 0)
                counts[label] += count
                at += np.uint64(1)
    return met_count


@kernel
def count_labels(
    segments: Array, found: Array, fold: bool, columns: Array, labels: int, most: int
) -> Array:
    """Two rows: the places of the commonest labels, and their counts."""
    counts, met = np.empty(labels, np.int32), np.empty(labels + 1, np.int32)
    places, met_count = np.empty(STRETCH, np.int64), -1
    room = _split_count(segments, found, fold)[1] + BLOCK_ROWS
    while met_count < 0:  # how many labels a family has is not known beforehand
        counts[:] = 0
        met_count = _add_labels(
            segments, found, fold, columns, places, _empty_set(room), counts, met
        )
        room *= 4
    keys = np.empty(met_count, np.int64)
    for i in range(met_count):
        keys[i] = np.int64(counts[met[i]]) * labels - met[i]
    heap, commonest = heap_of(keys), np.empty((2, min(met_count, most)), np.int64)
    for rank in range(commonest.shape[1]):
        label = met[pop_highest(keys, heap, met_count - rank)]
        commonest[0, rank], commonest[1, rank] = label, counts[label]
    return commonest


@lean_kernel
def extremes(segments: Array, found: Array, columns: Array) -> tuple[float, float]:
    """The least value and the greatest, which is below the least if there is none."""
    least, greatest = np.inf, -np.inf
    for number in range(len(segments)):
        segment, column = segments[number], columns[number]
        values = mapped(column.values, np.float64)
        for i in range(*part_of(found, number)):
            for sign in (np.int64(1), np.int64(-1)):
                code = first_code(segment, column, found[k.IN_BLOCK, i], found[k.MASK, i], sign)
                if code:
                    least, greatest = min(least, values[code - 1]), max(greatest, values[code - 1])
    return least, greatest


@kernel
def count_bars(segments: Array, found: Array, columns: Array, edges: Array) -> Array:
    """How many rows have a value from each edge to just under the next."""
    counts = np.zeros(len(edges) - 1, np.int64)
    places, out = np.empty(STRETCH, np.int64), np.empty(STRETCH, np.int64)
    for number in range(len(segments)):
        first, end = part_of(found, number)
        for start in range(first, end, STRETCH):
            some = found[k.IN_BLOCK, start : min(start + STRETCH, end)]
            for bar in range(len(counts)):
                codes = codes_within(columns[number], edges[bar], edges[bar + 1])
                passing(segments[number], columns[number], codes, some, places, out)
                for i in range(len(some)):
                    counts[bar] += bit_count(out[i] & found[k.MASK, start + i])
    return counts
