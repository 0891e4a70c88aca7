"""Finds the best hits without visiting every match, for plans that need no count.

Each block gets a bound from its runs, and then each row of the best blocks a bound from its
postings. Only the best of those rows are scored. The last hit so far sets a bar, and the search
ends when no bound reaches it. This works because like products lie together (see `indexer.bulk`).
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import advance
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, NO_MATCH, Index, Integer, kernel
from indexer.whoosh_engine.kernels.matching import match
from indexer.whoosh_engine.kernels.selection import best_hits

_FULL_BOUND = 40000  # what the terms' ceilings add up to in the 16-bit bounds, before rounding up
_MOST_TERMS = 8000  # so that rounding up cannot overflow the bounds
_PAST_ALL = 2**16 - 1  # no bound gets this high
_FACTOR_BITS = 10
_GROWTH = 4  # of how many blocks, or rows, each round takes
_IN_BLOCK = 2**BLOCK_BITS - 1
_ROWS_PER_BLOCK_COST = 8  # bounding a block's rows costs about as much as scoring this many


@kernel
def _in_bound_units(node: Array, scale: float) -> tuple[int, int]:
    """What a term adds for each unit of impact, and what it adds besides. Both round up."""
    return int(node[k.WEIGHT] * scale * 2**_FACTOR_BITS) + 1, int(node[k.BONUS] * scale) + 2


@kernel
def _block_bounds(index: Index, nodes: Array, scale: float) -> Array:
    bounds = np.zeros((len(index.sequence_starts) >> BLOCK_BITS) + 1, np.uint16)
    for node in nodes:
        if node[k.KIND] == k.TERM and node[k.CEILING]:
            factor, bonus = _in_bound_units(node, scale)
            ordinal = node[k.ARGUMENT]
            for run in index.runs[index.run_starts[ordinal] : index.run_starts[ordinal + 1]]:
                bounds[np.uint32(run >> 8)] += ((run & 255) * factor >> _FACTOR_BITS) + bonus
    return bounds


@kernel
def _row_bounds(index: Index, nodes: Array, scale: float, blocks: Array) -> Array:
    """For the rows of these rising blocks, end to end."""
    bounds = np.zeros(len(blocks) << BLOCK_BITS, np.uint16)
    for node in nodes:
        if node[k.KIND] != k.TERM or not node[k.CEILING]:
            continue
        factor, bonus = _in_bound_units(node, scale)
        start, size = node[k.START], node[k.SIZE]
        rows, impacts = index.rows[start : start + size], index.impacts[start : start + size]
        at: Integer = np.int64(0)
        for place in range(len(blocks)):
            first, own = np.int64(blocks[place]) << BLOCK_BITS, bounds[place << BLOCK_BITS :]
            if node[k.SLOT] >= 0:
                dense = index.dense[node[k.SLOT]][first : first + _IN_BLOCK + 1]
                for i in range(len(dense)):
                    own[i] += (dense[i] * factor >> _FACTOR_BITS) + bonus * (dense[i] > 0)
                continue
            at = advance(rows, at, size, first)
            while at < size and rows[np.uint64(at)] <= first + _IN_BLOCK:
                added = (impacts[np.uint64(at)] * factor >> _FACTOR_BITS) + bonus
                own[np.uint32(rows[np.uint64(at)] & _IN_BLOCK)] += added
                at += 1
    return bounds


@kernel
def _count_reaching(bounds: Array, least: int) -> Integer:
    count, narrow = np.int32(0), np.uint16(least)
    for i in range(len(bounds)):
        count = np.int32(count + (bounds[i] >= narrow))
    return np.int64(count)


@kernel
def _take_highest(bounds: Array, quota: int, least: int) -> Array:
    """The rising places of about `quota` of the highest bounds from `least`, which become 0."""
    high, count = _PAST_ALL, _count_reaching(bounds, least)
    while count > 2 * quota and high - least > 1:
        middle = (least + high) // 2
        reaching = _count_reaching(bounds, middle)
        if reaching >= quota:
            least, count = middle, reaching
        else:
            high = middle
    places, found = np.empty(count, np.int32), 0
    if count == 0:
        return places
    for i in range(len(bounds)):
        if bounds[i] >= least:
            places[found], bounds[i] = i, 0
            found += 1
    return places


@kernel
def pruned_hits(
    index: Index,
    nodes: Array,
    filters: Array,
    signal_weights: Array,
    signal_ranges: Array,
    ids: Array,
    families: Array,
    family_codes: Array,
    wanted: int,
    fold: bool,
    bar: int,
) -> tuple[Array, bool]:
    """As `best_hits`, but maybe without those below the bar that other segments have set.

    Returns false if it gave up, because scoring every match is needed or would be quicker.
    """
    no_keys = np.empty(0, np.int32)
    hits = np.empty((0, k.ROW + 1), np.int64)
    terms, ceiling, others = 0, 0, 0  # the most that the terms add, and all else
    for at, weight in enumerate(signal_weights):
        others += int(max(weight * signal_ranges[at, 0], weight * signal_ranges[at, 1]))
    for node in nodes:
        if node[k.KIND] != k.TERM:
            others += node[k.CEILING]
        elif node[k.CEILING]:
            terms, ceiling = terms + 1, ceiling + node[k.CEILING]
    if not 0 < terms <= _MOST_TERMS:
        return hits, False
    scale, budget = _FULL_BOUND / ceiling, nodes[-1, k.SIZE]
    least = int(min(max((bar - others) * scale, 1), _PAST_ALL))
    block_bounds, block_quota = _block_bounds(index, nodes, scale), wanted
    while True:
        blocks = _take_highest(block_bounds, block_quota, least)
        if len(blocks) == 0:
            break
        budget -= _ROWS_PER_BLOCK_COST * len(blocks)
        row_bounds, row_quota = _row_bounds(index, nodes, scale, blocks), 2 * block_quota
        while True:
            chosen = _take_highest(row_bounds, row_quota, least)
            if len(chosen) == 0:
                break
            budget -= len(chosen)
            if budget < 0:
                return hits, False
            for i, place in enumerate(chosen):
                chosen[i] = blocks[place >> BLOCK_BITS] << BLOCK_BITS | place & _IN_BLOCK
            new_rows, new_scores = match(index, nodes, filters, signal_weights, chosen)
            rows, scores = _with_hits(new_rows, new_scores, hits)
            hits = best_hits(rows, scores, no_keys, ids, families, family_codes, wanted, fold)
            if len(hits) == wanted:
                bar = max(bar, -hits[-1, k.COST])
                least = int(min(max((bar - others) * scale, 1), _PAST_ALL))
            row_quota *= _GROWTH
        block_quota *= _GROWTH
    # Otherwise a match with none of the terms could be a hit.
    return hits, bar != NO_MATCH and bar > others


@kernel
def _with_hits(rows: Array, scores: Array, hits: Array) -> tuple[Array, Array]:
    """The hits' rows and scores, and then these, in no order."""
    count = len(hits) + len(rows)
    all_rows, all_scores = np.empty(count, np.int32), np.empty(count, np.int64)
    for i in range(len(hits)):
        all_rows[i], all_scores[i] = hits[i, k.ROW], -hits[i, k.COST]
    for i in range(len(rows)):
        all_rows[len(hits) + i], all_scores[len(hits) + i] = rows[i], scores[i]
    return all_rows, all_scores
