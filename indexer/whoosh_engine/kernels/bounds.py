"""Upper bounds on a program's scores, for every block or for the rows of some blocks.

A bound is 16 bits, so that the processor combines many at once. It is 0 where nothing can match,
and otherwise above the score times a scale. Signals are left out, and filters always pass.
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import advance
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, Index, Integer, kernel

IN_BLOCK = 2**BLOCK_BITS - 1
_FACTOR_BITS = 10
# The levels of a table of bounds. A child is worked out one level below its parent.
_BOOSTS, _ROOT = 0, 1
_SKIPPED = -1


@kernel
def outline(nodes: Array) -> tuple[Array, Array]:
    """Each node's level, unless it cannot matter, and its parent. Boosts have the one past all."""
    count = len(nodes)
    levels, parents = np.empty(count, np.int64), np.empty(count, np.int64)
    for at in range(count):
        levels[at], parents[at] = _BOOSTS + 1, count
    for at in range(count - 1, -1, -1):
        if nodes[at, k.SIZE] == 0:
            levels[at] = _SKIPPED
        is_opaque = levels[at] == _SKIPPED or nodes[at, k.KIND] == k.NOT
        child = at - 1
        while child >= nodes[at, k.FIRST]:
            parents[child] = at
            levels[child] = _SKIPPED if is_opaque else levels[at] + 1
            child = nodes[child, k.FIRST] - 1
    return levels, parents


@kernel
def _join_term(
    index: Index, node: Array, scale: float, blocks: Array, adds: bool, bounds: Array
) -> None:
    """Adds the term to the bounds, or else raises them to it."""
    factor = int(max(node[k.WEIGHT], 0) * scale * 2**_FACTOR_BITS) + 1
    if len(blocks) == 0:
        ordinal = node[k.ARGUMENT]
        for run in index.runs[index.run_starts[ordinal] : index.run_starts[ordinal + 1]]:
            cell, bound = np.uint32(run >> 8), ((run & 255) * factor >> _FACTOR_BITS) + 2
            bounds[cell] = bounds[cell] + bound if adds else max(bounds[cell], bound)
        return
    start, size = node[k.START], node[k.SIZE]
    rows, impacts = index.rows[start : start + size], index.impacts[start : start + size]
    at: Integer = np.int64(0)
    for place in range(len(blocks)):
        first = np.int64(blocks[place]) << BLOCK_BITS
        at = advance(rows, at, size, first)
        while at < size and rows[np.uint64(at)] <= first + IN_BLOCK:
            cell = np.uint32(place << BLOCK_BITS | rows[np.uint64(at)] & IN_BLOCK)
            bound = (impacts[np.uint64(at)] * factor >> _FACTOR_BITS) + 2
            bounds[cell] = bounds[cell] + bound if adds else max(bounds[cell], bound)
            at += 1


@kernel
def _fill(bounds: Array, value: Integer) -> None:
    for i in range(len(bounds)):
        bounds[i] = value


@kernel
def _join(kind: Integer, own: Array, joined: Array) -> None:
    """Joins a child's bounds to those of a parent of this kind."""
    if kind == k.SOME:
        for i in range(len(own)):
            joined[i] += own[i]
    elif kind == k.BEST:
        for i in range(len(own)):
            joined[i] = max(joined[i], own[i])
    else:
        for i in range(len(own)):
            joined[i] = (joined[i] + own[i]) * ((joined[i] != 0) & (own[i] != 0))


@kernel
def score_bounds(
    index: Index, nodes: Array, levels: Array, parents: Array, scale: float, blocks: Array
) -> Array:
    """For the rows of these rising blocks, end to end; or by block, if none is given."""
    rows, root, depth = len(index.sequence_starts) - 1, len(nodes) - 1, 0
    for level in levels:
        depth = max(depth, level)
    size = len(blocks) << BLOCK_BITS if len(blocks) else (rows + IN_BLOCK) >> BLOCK_BITS
    table, is_begun = np.empty((depth + 1, size), np.uint16), np.zeros(root + 2, np.int64)
    _fill(table[_BOOSTS], np.int64(0))
    is_begun[root + 1] = 1
    for at in range(root):
        if levels[at] == _SKIPPED:
            continue
        kind, parent = nodes[at, k.KIND], parents[at]
        own, joined = table[levels[at]], table[levels[at] - 1]
        parent_kind = nodes[parent, k.KIND] if parent <= root else k.SOME
        is_union = parent_kind == k.SOME or parent_kind == k.BEST
        if not is_begun[parent]:
            _fill(joined, np.int64(0 if is_union else 1))
            is_begun[parent] = 1
        fixed = int(nodes[at, k.CEILING] * scale) + 2
        if kind == k.TERM and is_union:
            _join_term(index, nodes[at], scale, blocks, parent_kind == k.SOME, joined)
            continue
        if kind == k.TERM:
            _fill(own, np.int64(0))
            _join_term(index, nodes[at], scale, blocks, kind == k.TERM, own)
        elif not is_begun[at]:  # a filter, a NOT, or an ALL of nothing
            _fill(own, fixed)
        elif kind == k.FIXED:
            for i in range(size):
                own[i] = fixed * (own[i] != 0)
        _join(parent_kind, own, joined)
    bounds: Array = table[_ROOT]
    boosts = table[_BOOSTS]
    for i in range(size):
        bounds[i] += boosts[i] * (bounds[i] != 0)
    if len(blocks):  # the last block may reach past the last row
        return bounds[: size - max(((blocks[-1] + 1) << BLOCK_BITS) - rows, 0)]
    return bounds
