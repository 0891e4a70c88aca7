"""Looks a program's terms up in one segment."""

import numpy as np

from indexer.arrays import Array
from indexer.batch import IMPACT_SCALE
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.layout import Index, Integer, kernel

_IMPACT_UNIT = k.SCORE_UNIT / IMPACT_SCALE


@kernel
def advance(rising: Array, at: Integer, end: Integer, wanted: Integer) -> Integer:
    """The first place from `at` that is not below `wanted`, or `end`. Quick when it is near."""
    step = 1
    while at + step <= end and rising[np.uint64(at + step - 1)] < wanted:
        at += step
        step *= 2
    while step > 1:
        step >>= 1
        if at + step <= end:
            at += step * (rising[np.uint64(at + step - 1)] < wanted)
    return at


@kernel
def _ordinals(hashes: Array, wanted: Array) -> Array:
    """Or -1. Hashes are spread evenly, so a hash's value says nearly where it is."""
    count, found = len(hashes), np.zeros(len(wanted), np.int64)
    for _ in range(4 if count else 0):
        for i in range(len(wanted)):  # a step for each in turn, so that their cache misses overlap
            gap = (float(wanted[i]) - float(hashes[found[i]])) / 2.0**64
            found[i] = min(max(found[i] + int(gap * count), 0), count - 1)
    for i in range(len(wanted)):
        at = found[i]
        while at > 0 and hashes[at] > wanted[i]:
            at -= 1
        while at < count and hashes[at] < wanted[i]:
            at += 1
        found[i] = at if at < count and hashes[at] == wanted[i] else -1
    return found


@kernel
def add_frequencies(hashes: Array, starts: Array, wanted: Array, totals: Array) -> None:
    ordinals = _ordinals(hashes, wanted)
    for at in range(len(wanted)):
        if ordinals[at] >= 0:
            totals[at] += starts[ordinals[at] + 1] - starts[ordinals[at]]


@kernel
def bind(index: Index, kinds: Array, arguments: Array, weights: Array, filters: Array) -> Array:
    """The `nodes` table, in the program's order: each node comes after its children."""
    everything = len(index.sequence_starts) - 1
    nodes = np.zeros((len(kinds), k.NODE_FIELDS), np.int64)
    ordinals = _ordinals(index.hashes, arguments)  # they mean something only for terms
    for at in range(len(kinds)):
        kind, argument, first, size, ceiling = kinds[at], int(np.int64(arguments[at])), at, 0, 0
        scale = _IMPACT_UNIT if kind == k.TERM else k.SCORE_UNIT if kind == k.FIXED else 1
        weight = round(weights[at] * scale)
        if kind == k.TERM:
            argument = ordinals[at]
            if argument >= 0:
                nodes[at, k.START] = index.starts[argument]
                size = index.starts[argument + 1] - index.starts[argument]
                ceiling = weight * IMPACT_SCALE
        elif kind >= k.COLUMN:
            argument = filters[argument]
            size, ceiling = filters[argument], filters[argument + 1]
        else:
            size = 0 if kind == k.SOME or kind == k.BEST else everything
            for _ in range(argument):
                child = first - 1
                first = nodes[child, k.FIRST]
                if kind <= k.FIXED:
                    size = min(size, nodes[child, k.SIZE])
                elif kind != k.NOT:
                    size += nodes[child, k.SIZE]
            ceiling = weight if kind == k.FIXED and size else 0
        nodes[at, k.KIND], nodes[at, k.ARGUMENT], nodes[at, k.WEIGHT] = kind, argument, weight
        nodes[at, k.FIRST], nodes[at, k.SIZE], nodes[at, k.CEILING] = first, size, max(ceiling, 0)
    return nodes
