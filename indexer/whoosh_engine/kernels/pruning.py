"""Finds the best hits without visiting every match, for plans that need no count.

Each block gets a bound from its runs, and then each row of the best blocks a bound from its
postings. Only the best of those rows are scored. The last hit so far sets a bar, and the search
ends when no bound reaches it. This works because like products lie together (see `indexer.bulk`).
"""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.bounds import IN_BLOCK, outline, score_bounds
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, Index, Integer, kernel
from indexer.whoosh_engine.kernels.matching import match
from indexer.whoosh_engine.kernels.selection import best_hits

_FULL_BOUND = 40000  # what the nodes' ceilings add up to in the 16-bit bounds, before rounding up
_MOST_NODES = 6000  # so that rounding up cannot overflow the bounds
_PAST_ALL = 2**16 - 1  # no bound gets this high
_GROWTH = 4  # of how many blocks, or rows, each round takes
_ROWS_PER_BLOCK_COST = 8  # bounding a block's rows costs about as much as scoring this many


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

    Returns false if it gave up, because scoring every match would be quicker.
    """
    nothing = np.empty(0, np.int32)
    hits = np.empty((0, k.ROW + 1), np.int64)
    ceiling, others = 0, 0  # the most that the nodes add, and the signals
    for at in range(len(signal_weights)):
        weight = signal_weights[at]
        others += int(max(weight * signal_ranges[at, 0], weight * signal_ranges[at, 1]))
    for at in range(len(nodes)):
        ceiling += nodes[at, k.CEILING]
    if ceiling == 0 or len(nodes) > _MOST_NODES:
        return hits, False
    levels, parents = outline(nodes)
    scale, budget = _FULL_BOUND / ceiling, nodes[-1, k.SIZE]
    least = int(min(max((bar - others) * scale, 1), _PAST_ALL))
    block_bounds, block_quota = score_bounds(index, nodes, levels, parents, scale, nothing), wanted
    while True:
        blocks = _take_highest(block_bounds, block_quota, least)
        if len(blocks) == 0:
            break
        budget -= _ROWS_PER_BLOCK_COST * len(blocks)
        row_bounds = score_bounds(index, nodes, levels, parents, scale, blocks)
        row_quota = 2 * block_quota
        while True:
            chosen = _take_highest(row_bounds, row_quota, least)
            if len(chosen) == 0:
                break
            budget -= len(chosen)
            if budget < 0:
                return hits, False
            for i, place in enumerate(chosen):
                chosen[i] = blocks[place >> BLOCK_BITS] << BLOCK_BITS | place & IN_BLOCK
            new_rows, new_scores = match(index, nodes, filters, signal_weights, chosen)
            rows, scores = _with_hits(new_rows, new_scores, hits)
            hits = best_hits(rows, scores, nothing, ids, families, family_codes, wanted, fold)
            if len(hits) == wanted:
                bar = max(bar, -hits[-1, k.COST])
                least = int(min(max((bar - others) * scale, 1), _PAST_ALL))
            row_quota *= _GROWTH
        block_quota *= _GROWTH
    return hits, True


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
