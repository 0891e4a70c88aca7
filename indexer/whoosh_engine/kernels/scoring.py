"""Scores the rows of a few blocks, and bounds the scores of every block. Signals are left out."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.columns import column_at
from indexer.whoosh_engine.kernels.compiling import (
    bit_count,
    kernel,
    lean_kernel,
    lowest_bit,
    mapped,
    prefetch,
    without_lowest,
)
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, PEAK_BITS, Integer, Record
from indexer.whoosh_engine.kernels.matching import evaluate, mark_candidates


@kernel
def score_table(nodes: Array, cells: Integer) -> Array:
    """Zeros, in a row for each level."""
    depth = 0
    for node in nodes:
        depth = max(depth, node.inner)
    return np.zeros((depth + 1, cells), np.int64)


@lean_kernel
def _joined(node: Record, held: Integer, score: Integer) -> Integer:
    return max(held, score) if node.is_rival else held + score


@lean_kernel
def _close(node: Record, table: Array, cells: Integer) -> None:
    """Joins what a node's children gathered to its own level, and clears theirs."""
    inner, outer, is_rival = table[node.inner], table[node.level], node.is_rival
    for i in range(cells):
        outer[i] = max(outer[i], inner[i]) if is_rival else outer[i] + inner[i]
        inner[i] = 0


@kernel
def _listed_scores(node: Record) -> tuple[Array, Array, Array, Array]:
    """Of IDS: its runs, their masks and codes, and the scores by code."""
    column = column_at(node.argument)
    runs, masks = mapped(column.runs, np.uint32), mapped(column.masks, np.int64)
    return runs, masks, mapped(column.codes, np.int32), mapped(column.values, np.float64)


@kernel
def block_bounds(segment: Record, nodes: Array) -> Array:
    """By block: a score that none of its rows beats."""
    all_runs, blocks = mapped(segment.runs, np.uint32), segment.live.length
    table = score_table(nodes, blocks)
    for at in range(len(nodes)):
        node = nodes[at]
        bounds, weight = table[node.level], node.weight
        if node.inner != node.level:
            _close(node, table, blocks)
        elif weight <= 0 or node.size == 0:
            continue
        elif node.kind == k.TERM and node.is_rival:
            for run in all_runs[node.start : node.end]:
                cell = np.uint32(run >> PEAK_BITS)
                bounds[cell] = max(bounds[cell], (run & k.PEAK_MASK) * weight)
        elif node.kind == k.TERM:
            for run in all_runs[node.start : node.end]:
                bounds[np.uint32(run >> PEAK_BITS)] += (run & k.PEAK_MASK) * weight
        elif node.kind == k.FIXED:
            marks = np.zeros(blocks, np.int64)
            mark_candidates(segment, nodes, at, marks)
            for block in range(blocks):
                bounds[block] = _joined(node, bounds[block], weight if marks[block] else 0)
        elif node.kind == k.IDS:
            runs, _, codes, scores = _listed_scores(node)
            for run in range(len(runs)):
                block, score = runs[run] >> PEAK_BITS, round(scores[codes[run] - 1] * weight)
                bounds[block] = _joined(node, bounds[block], max(score, 0))
    result: Array = table[0]
    return result


@lean_kernel
def _find_impacts(segment: Record, count: Integer, own: Array) -> None:
    """`own` is a term's part of the work of `evaluate`. Its last row gets where impacts start."""
    masks, starts = mapped(segment.masks, np.int64), mapped(segment.impact_starts, np.uint32)
    for i in range(count):
        run = own[1, i] if own[0, i] else 0  # the first run is in the cache, and a branch is slow
        first = run & -k.RUNS_PER_IMPACT_START
        start = np.int64(starts[np.uint64(first // k.RUNS_PER_IMPACT_START)])
        for other in range(first, first + k.RUNS_PER_IMPACT_START):
            start += bit_count(masks[np.uint64(min(other, run))]) * (other < run)
        own[2, i] = start
        prefetch(segment.impacts.address + start)


@lean_kernel
def _add_term(segment: Record, node: Record, count: Integer, own: Array, scores: Array) -> None:
    masks, impacts = mapped(segment.masks, np.int64), mapped(segment.impacts, np.uint8)
    weight, is_rival = node.weight, node.is_rival
    for i in range(count):
        bits = own[0, i]
        while bits:
            before = bit_count(masks[np.uint64(own[1, i])] & ~(-1 << lowest_bit(bits)))
            cell = np.uint64(i << BLOCK_BITS | lowest_bit(bits))
            held, score = scores[cell], impacts[np.uint64(own[2, i] + before)] * weight
            scores[cell] = max(held, score) if is_rival else held + score
            bits = without_lowest(bits)


@lean_kernel
def _add_score(node: Record, i: Integer, bits: Integer, score: Integer, scores: Array) -> None:
    while bits:
        cell = i << BLOCK_BITS | lowest_bit(bits)
        scores[cell] = _joined(node, scores[cell], score)
        bits = without_lowest(bits)


@lean_kernel
def _keep_hopeful(segment: Record, nodes: Array, root: Integer, slack: Array, work: Array) -> None:
    """Drops the rows that lack a term without which their block's bound falls below the bar."""
    runs, kept = mapped(segment.runs, np.uint32), work[root, 0]
    for at in range(len(nodes)):
        node, masks, places = nodes[at], work[at, 0], work[at, 1]
        weight = node.weight
        if node.kind == k.TERM and node.level == 0 and node.size and weight > 0:
            for i in range(len(slack)):
                is_needed = (runs[np.uint64(places[i])] & k.PEAK_MASK) * weight > slack[i]
                kept[i] &= masks[i] if is_needed & (masks[i] != 0) else -1


@lean_kernel
def score_blocks(
    segment: Record,
    nodes: Array,
    root: Integer,
    blocks: Array,
    slack: Array,
    work: Array,
    table: Array,
) -> None:
    """Leaves the matches in `work[root, 0]`, and their scores in `table[0]`, a block after another.

    The subtrees after the root are boosts. `slack` is by how much each block's bound beats the
    bar; rows that cannot reach it may be left out. `work` has room for one more node.
    """
    count, live, among = len(blocks), mapped(segment.live, np.int64), work[len(nodes), 0]
    for i in range(count):
        among[i] = live[blocks[i]]
    for at in range(root, len(nodes)):
        if nodes[at].parent < 0:
            evaluate(segment, nodes, at, blocks, among, work)
            among = work[root, 0]
    _keep_hopeful(segment, nodes, root, slack, work)
    for at in range(len(nodes) - 1, -1, -1):  # a node scores only where those above it match
        own, above = work[at, 0], work[root if nodes[at].parent < 0 else nodes[at].parent, 0]
        for i in range(count):
            own[i] &= above[i]
        if nodes[at].kind == k.TERM and nodes[at].weight and nodes[at].size:
            _find_impacts(segment, count, work[at])
    for i in range(count):
        for bit in range(k.BLOCK_ROWS if among[i] else 0):
            table[0, np.uint64(i << BLOCK_BITS | bit)] = 0
    for at in range(len(nodes)):
        node = nodes[at]
        scores = table[node.level]
        if node.inner != node.level:
            _close(node, table, count << BLOCK_BITS)
        elif node.weight == 0 or node.size == 0:
            continue
        elif node.kind == k.TERM:
            _add_term(segment, node, count, work[at], scores)
        elif node.kind == k.FIXED:
            for i in range(count):
                _add_score(node, i, work[at, 0, i], node.weight, scores)
        elif node.kind == k.IDS:
            runs, masks, codes, listed = _listed_scores(node)
            for i in range(count):
                run = work[at, 1, i]
                while run < len(runs) and runs[run] >> PEAK_BITS == blocks[i]:
                    score = round(listed[codes[run] - 1] * node.weight)
                    _add_score(node, i, work[at, 0, i] & masks[run], score, scores)
                    run += 1
