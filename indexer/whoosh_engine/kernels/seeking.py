"""Finds places in rising arrays, and keeps heaps.

Hot loops index with unsigned numbers, which spares them Numba's test for a negative index.
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels.compiling import kernel, lean_kernel
from indexer.whoosh_engine.kernels.layout import PEAK_BITS, Integer

MOST_UNORDERED = 32


@lean_kernel
def first_from(rising: Array, wanted: Integer | float) -> int:
    """The first place that is not below `wanted`, or the end."""
    at, size = 0, len(rising)
    while size > 1:
        half = size >> 1
        at += half * (rising[np.uint64(at + half - 1)] < wanted)
        size -= half
    return at + int(size > 0 and rising[at] < wanted)


@lean_kernel
def locate(runs: Array, blocks: Array, places: Array) -> None:
    """For each block, its first run if it has one, and otherwise some other. `runs` is not empty.

    The blocks must rise, unless they are few.
    """
    first, size = 0, len(runs)
    if len(blocks) > MOST_UNORDERED:
        first = first_from(runs[:-1], blocks[0] << PEAK_BITS)
        size = first_from(runs[first:-1], blocks[-1] << PEAK_BITS) + 1
    for i in range(len(blocks)):
        places[i] = first
    while size > 1:  # a step of each search in turn, so that their cache misses overlap
        half = size >> 1
        for i in range(len(blocks)):
            shortfall = np.int64(runs[np.uint64(places[i] + half - 1)]) - (blocks[i] << PEAK_BITS)
            places[i] += half & (shortfall >> 63)
        size -= half


@lean_kernel
def _sink(keys: Array, items: Array, at: Integer, size: Integer) -> None:
    item = items[at]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and keys[items[child + 1]] > keys[items[child]]
        if keys[items[child]] <= keys[item]:
            break
        items[at], at = items[child], child
    items[at] = item


@kernel
def heap_of(keys: Array) -> Array:
    """The places of the keys, as a heap with the highest first."""
    items = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        items[at] = at
    for at in range(len(keys) // 2 - 1, -1, -1):
        _sink(keys, items, at, len(keys))
    return items


@lean_kernel
def pop_highest(keys: Array, items: Array, size: Integer) -> int:
    """From a heap that has `size` items left."""
    highest: int = items[0]
    items[0] = items[size - 1]
    _sink(keys, items, np.int64(0), size - 1)
    return highest
