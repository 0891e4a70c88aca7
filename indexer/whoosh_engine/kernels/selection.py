"""Picks the best hits without scoring every match.

Each block gets a promise: a bound on its scores, or its first sort key. The most promising are
scored first. The last hit so far sets a bar, and the search ends when no promise reaches it.
This works because like products lie together (see `indexer.bulk`).
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import bind
from indexer.whoosh_engine.kernels.columns import sort_key
from indexer.whoosh_engine.kernels.compiling import (
    at_address,
    kernel,
    lean_kernel,
    lowest_bit,
    mapped,
    prefetch,
    without_lowest,
)
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, Integer, Record
from indexer.whoosh_engine.kernels.matching import conditions_of, fill_matches, part_of
from indexer.whoosh_engine.kernels.scoring import block_bounds, score_blocks, score_table
from indexer.whoosh_engine.kernels.seeking import MOST_UNORDERED, heap_of, pop_highest
from indexer.whoosh_engine.kernels.variants import count_variants

_WORST = 2**63 - 1  # the sort key and the cost of a place that no hit has taken
_GROUP = MOST_UNORDERED // 2  # blocks, which stand in the heap as one
_RUNS_PER_BLOCK_COST = 400  # scoring a block costs about as much as bounding with so many runs
_WIDE_SHARE = 1 / 64  # of all blocks; a union in more is not worth listing
_LINE_BYTES = 64  # of the processor's cache
_FLOAT_BLOCK_BYTES = 4 * k.BLOCK_ROWS
_UNBOUNDED = _WORST // 2  # a promise that always reaches the bar, and leaves room to subtract it


@lean_kernel
def _taken(hits: Array) -> int:
    count = len(hits)
    while count and hits[count - 1, k.COST] == _WORST:
        count -= 1
    return count


@lean_kernel
def _insert(hits: Array, hit: tuple[Integer, ...], fold: bool) -> None:
    """`hit` has the columns up to FAMILY_CODE, and comes before the last of `hits`."""
    end = _taken(hits)
    place, freed = end, min(end, len(hits) - 1)
    while place and hit[:3] < (
        hits[place - 1, k.SORT_KEY],
        hits[place - 1, k.COST],
        hits[place - 1, k.ID],
    ):
        place -= 1
    for other in range(end if fold else 0):
        if hits[other, k.FAMILY_CODE] == hit[k.FAMILY_CODE]:
            freed = other
    if freed >= place:
        for at in range(freed, place, -1):
            for field in range(len(hit)):
                hits[at, field] = hits[at - 1, field]
        for field in range(len(hit)):
            hits[place, field] = hit[field]


@kernel
def _signal_at(step: Record, number: Integer) -> Record:
    return at_address(np.int64(step.argument), number + 1, k.SIGNAL)[number]


@lean_kernel
def _block_lift(signals: Array, number: Integer, block: Integer) -> int:
    """The most that the signals add to a row of the block."""
    lift = 0
    for step in signals:
        signal = _signal_at(step, number)
        bounds = mapped(signal.highs if step.weight > 0 else signal.lows, np.float32)
        lift += int(bounds[block] * (step.weight * k.SCORE_UNIT)) if len(bounds) else 0
    return lift


@lean_kernel
def _prefetch_block(floats: Record, block: Integer) -> None:
    for offset in range(block * _FLOAT_BLOCK_BYTES, (block + 1) * _FLOAT_BLOCK_BYTES, _LINE_BYTES):
        prefetch(floats.address + offset)


@kernel
def _promises(
    segment: Record, number: Integer, nodes: Array, order: Array, blocks: Array, masks: Array
) -> Array:
    promises, runs = np.empty(len(blocks), np.int64), segment.live.length
    for node in nodes:
        runs += node.size * (node.kind == k.TERM)
    if len(order):
        for i in range(len(blocks)):
            promises[i] = -sort_key(segment, number, order, blocks[i], masks[i])
    elif len(blocks) * _RUNS_PER_BLOCK_COST < runs:
        for i in range(len(blocks)):
            promises[i] = _UNBOUNDED
    else:
        bounds = block_bounds(segment, nodes)
        for i in range(len(blocks)):
            promises[i] = bounds[np.uint64(blocks[i])]
    return promises


@lean_kernel
def _take_hits(
    segment: Record,
    number: Integer,
    page: tuple[Array, Array, Array, bool],
    blocks: Array,
    masks: Array,
    scores: Array,
) -> None:
    """From scored blocks."""
    hits, signals, order, fold = page
    ids, families = mapped(segment.ids, np.int64), mapped(segment.families, np.int64)
    family_codes, last = mapped(segment.family_codes, np.int32), hits[-1]
    for i in range(len(blocks)):
        bits, block = masks[i], blocks[i]
        lift = _block_lift(signals, number, block) if bits else 0
        first_key = sort_key(segment, number, order, block, bits) if len(order) else 0
        while bits:
            bit, bits = lowest_bit(bits), without_lowest(bits)
            cost, row = -scores[np.uint64(i << BLOCK_BITS | bit)], block << BLOCK_BITS | bit
            if (first_key, cost - lift) > (last[k.SORT_KEY], last[k.COST]):
                continue
            key = sort_key(segment, number, order, block, 1 << bit) if len(order) else 0
            if key > last[k.SORT_KEY]:
                continue
            for step in signals:
                values = mapped(_signal_at(step, number).values, np.float32)
                cost -= int(values[row] * (step.weight * k.SCORE_UNIT)) if len(values) else 0
            if (key, cost) > (last[k.SORT_KEY], last[k.COST]):
                continue
            if (key, cost, ids[row]) < (last[k.SORT_KEY], last[k.COST], last[k.ID]):
                hit = key, cost, ids[row], families[row], np.int64(family_codes[row])
                _insert(hits, hit, fold)


@kernel
def _search(
    segment: Record,
    number: Integer,
    nodes: Array,
    root: Integer,
    page: tuple[Array, Array, Array, bool],
    blocks: Array,
    promises: Array,
) -> None:
    """With no `blocks`, there is a promise for each of the segment's."""
    hits, signals, order, _ = page
    lift = 0
    for step in signals:
        signal, weight = _signal_at(step, number), step.weight * k.SCORE_UNIT
        lift += int(max(signal.least * weight, signal.greatest * weight))
    highest = np.empty(-(-len(promises) // _GROUP), np.int64)
    for group in range(len(highest)):
        best = -_WORST
        for i in range(group * _GROUP, min(group * _GROUP + _GROUP, len(promises))):
            best = max(best, promises[np.uint64(i)])
        highest[group] = best
    heap, left = heap_of(highest), len(highest)
    room = min(len(promises), MOST_UNORDERED)
    chosen, work = np.empty(room + 1, np.int64), np.empty((len(nodes) + 1, 3, room), np.int64)
    slack = np.empty(room + 1, np.int64)
    table, bar = score_table(nodes, room << BLOCK_BITS), -_WORST
    while True:
        if hits[-1, k.COST] != _WORST:
            bar = -hits[-1, k.SORT_KEY] if len(order) else -hits[-1, k.COST] - lift
        count = 0
        while left and count < _GROUP and highest[heap[0]] >= bar:
            first, left = pop_highest(highest, heap, left) * _GROUP, left - 1
            for i in range(first, min(first + _GROUP, len(promises))):
                if promises[i] < bar:
                    continue
                chosen[count] = block = blocks[i] if len(blocks) else i
                slack[count] = _WORST
                if not len(order) and bar != -_WORST:
                    slack[count] = promises[i] - bar - lift + _block_lift(signals, number, block)
                count += slack[count] >= 0
        if count == 0:
            return
        for step in signals:
            for block in chosen[:count]:
                _prefetch_block(_signal_at(step, number).values, block)
        score_blocks(segment, nodes, root, chosen[:count], slack[:count], work, table)
        _take_hits(segment, number, page, chosen[:count], work[root, 0], table[0])


@kernel
def _is_wide(nodes: Array, root: Integer, blocks: Integer) -> bool:
    """Whether the rarest condition is a long union of scored terms, as for partial matches."""
    conditions = conditions_of(nodes, root)
    if not len(conditions) or nodes[conditions[0]].kind != k.SOME:
        return False
    is_scored = False
    for node in nodes[nodes[conditions[0]].first : conditions[0]]:
        is_scored |= node.kind == k.TERM and node.weight > 0
    return is_scored and nodes[root].size > _WIDE_SHARE * blocks


@kernel
def best_hits(
    segments: Array,
    program: bytes,
    root: int,
    signal_steps: bytes,
    sort_steps: bytes,
    found: Array,
    offset: int,
    limit: int,
    fold: bool,
) -> Array:
    """A page of hits. `found` is the table of matches, or is empty if they were not counted."""
    steps, order = np.frombuffer(program, k.STEP), np.frombuffer(sort_steps, k.STEP)
    hits = np.full((offset + limit, k.VARIANTS + 1), _WORST, np.int64)
    page = hits, np.frombuffer(signal_steps, k.STEP), order, fold
    for number in range(len(segments)):
        segment, (start, end) = segments[number], part_of(found, number)
        if found.size and start == end:
            continue
        nodes, everything = bind(segments, number, steps), segment.live.length
        blocks, masks = found[k.IN_BLOCK, start:end], found[k.MASK, start:end]
        if not found.size and not len(order) and _is_wide(nodes, root, everything):
            promises = block_bounds(segment, nodes)
        else:
            if not found.size:
                blocks, masks = np.empty(everything, np.int64), np.empty(everything, np.int64)
                blocks = blocks[: fill_matches(segment, nodes, root, blocks, masks)]
            promises = _promises(segment, number, nodes, order, blocks, masks)
        _search(segment, number, nodes, root, page, blocks, promises)
    hits = hits[offset : _taken(hits)]
    count_variants(segments, steps[: root + 1], hits, fold)
    return hits
