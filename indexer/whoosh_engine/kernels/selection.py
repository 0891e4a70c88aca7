"""Picks the best hits, and the rows that could be among them."""

import numpy as np

from indexer.whoosh_engine.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.layout import NO_MATCH, Index, Integer, kernel
from indexer.whoosh_engine.kernels.matching import add_signals, marked_rows, match, probe

_FIRST_POSTINGS = 1500
_SEEDS_PER_HIT = 2
_FULL_SUM = 40000  # what the terms' ceilings add up to in the 16-bit sums, before rounding up
_LEVEL_BITS = 6  # low bits of a sum that do not matter when seeds are chosen
_MOST_TERMS = 8000  # so that rounding up cannot overflow the sums


@kernel
def best_hits(
    rows: Array,
    scores: Array,
    keys: Array,
    ids: Array,
    families: Array,
    family_codes: Array,
    wanted: int,
    fold: bool,
) -> Array:
    """A table of the first hits, in order. `keys` go before scores, and may be empty."""
    hits, count, last = np.empty((wanted + 1, k.ROW + 1), np.int64), 0, len(rows) - 1
    # Rows often improve from one end to the other, as dates do. Starting at the good end is quick.
    backwards = last > 0 and (keys[last] < keys[0] if len(keys) else scores[last] > scores[0])
    for step in range(len(rows)):
        i = last - step if backwards else step
        key, cost, row = np.int64(keys[i]) if len(keys) else 0, -scores[i], rows[i]
        if count == wanted and (key, cost) > (hits[count - 1, k.SORT_KEY], hits[count - 1, k.COST]):
            continue
        order, place = (key, cost, ids[row]), count
        while place and order < (
            hits[place - 1, k.SORT_KEY],
            hits[place - 1, k.COST],
            hits[place - 1, k.ID],
        ):
            place -= 1
        if place == wanted:
            continue
        freed = count
        for other in range(count if fold else 0):
            if hits[other, k.FAMILY_CODE] == family_codes[row]:
                freed = other
        if freed < place:
            continue
        for at in range(freed, place, -1):
            for field in range(k.ROW + 1):
                hits[at, field] = hits[at - 1, field]
        hits[place, k.SORT_KEY], hits[place, k.COST], hits[place, k.ID] = order
        hits[place, k.FAMILY], hits[place, k.FAMILY_CODE] = families[row], family_codes[row]
        hits[place, k.ROW] = row
        count = min(count + (freed == count), wanted)
    return hits[:count]


@kernel
def _weighted_terms(nodes: Array) -> Array:
    """Those that can add to a score, by how much they add for each posting read."""
    terms, count = np.empty(len(nodes), np.int64), 0
    for at in range(len(nodes)):
        if nodes[at, k.KIND] == k.TERM and nodes[at, k.CEILING]:
            worth, place = nodes[at, k.CEILING] / nodes[at, k.SIZE], count
            while place and worth > (
                nodes[terms[place - 1], k.CEILING] / nodes[terms[place - 1], k.SIZE]
            ):
                terms[place] = terms[place - 1]
                place -= 1
            terms[place] = at
            count += 1
    return terms[:count]


@kernel
def _add(
    index: Index, node: Array, scale: float, sums: Array, touched: Array, count: Integer
) -> Integer:
    """Adds a term to the sums, rounding up. Lists the rows that had none, after `count` others."""
    start, end = node[k.START], node[k.START] + node[k.SIZE]
    rows, impacts = index.rows[start:end], index.impacts[start:end]
    factor = int(node[k.WEIGHT] * scale * 1024) + 1
    bonus = int(node[k.BONUS] * scale) + 2
    for i in range(len(rows)):
        row = np.uint32(rows[i])
        touched[np.uint32(count)] = row
        count += sums[row] == 0
        sums[row] += (impacts[i] * factor >> 10) + bonus
    return count


@kernel
def _reaching(sums: Array, touched: Array, least: int) -> Array:
    marks, count = np.zeros(len(sums) // 64 + 1, np.int64), 0
    for row in touched:
        if sums[np.uint32(row)] >= least:
            marks[row >> 6] |= 1 << (row & 63)
            count += 1
    return marked_rows(marks, count)


@kernel
def _seeds(sums: Array, touched: Array, count: int) -> Array:
    """Rows with the highest sums: `count` of them, and a limited number of their equals."""
    levels = np.zeros(2**16 >> _LEVEL_BITS, np.int64)
    for row in touched:
        levels[sums[np.uint32(row)] >> _LEVEL_BITS] += 1
    level, found = len(levels), 0
    while level and found < count:
        level -= 1
        found += levels[level]
    rows, kept = _reaching(sums, touched, level << _LEVEL_BITS), 0
    for row in rows:
        if sums[row] >> _LEVEL_BITS > level or kept < 2 * count:
            rows[kept] = row
            kept += 1
    return rows[:kept]


@kernel
def _still_reaching(rows: Array, bounds: Array, least: int) -> Array:
    """Moves the rows whose bound reaches `least`, and their bounds, to the front."""
    kept = 0
    for i in range(len(rows)):
        bound = bounds[i]
        rows[kept], bounds[kept] = rows[i], bound
        kept += bound >= least
    return rows[:kept]


@kernel
def contenders(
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
    """Rows that include every hit, after MaxScore; or false if no match can be ruled out.

    The weightiest terms are summed first. Their best rows, scored in full, set a bar that the last
    hit must reach, unless other segments have set it. Terms that together cannot lift a row to the
    bar are then only probed, for the rows that still can.
    """
    terms, nothing = _weighted_terms(nodes), np.empty(0, np.int32)
    if not 0 < len(terms) <= _MOST_TERMS:
        return nothing, False
    signal_ceiling = 0
    for at, weight in enumerate(signal_weights):
        signal_ceiling += int(max(weight * signal_ranges[at, 0], weight * signal_ranges[at, 1]))
    rest, others = 0, signal_ceiling  # the most that unsummed terms add, and all else
    for at in range(len(nodes)):
        if nodes[at, k.KIND] == k.TERM:
            rest += nodes[at, k.CEILING]
        else:
            others += nodes[at, k.CEILING]
    scale = _FULL_SUM / rest
    sums = np.zeros(len(family_codes), np.uint16)
    touched = np.empty(len(sums) + 1, np.int32)
    count: Integer = np.int64(0)
    added, postings, budget, seeds = 0, 0, _FIRST_POSTINGS, _SEEDS_PER_HIT * wanted
    while True:
        first = added
        while added < len(terms):
            node = nodes[terms[added]]
            if bar == NO_MATCH:
                if added > first and postings + node[k.SIZE] > budget:
                    break
            # A short list is summed even when it need not be, as it rules out many rows.
            elif rest + others < bar and (node[k.SLOT] >= 0 or node[k.SIZE] > postings):
                break
            count = _add(index, node, scale, sums, touched, count)
            added, postings, rest = added + 1, postings + node[k.SIZE], rest - node[k.CEILING]
        if bar != NO_MATCH:
            break
        seeded = _seeds(sums, touched[:count], seeds)
        rows, scores = match(index, nodes, filters, signal_weights, seeded)
        hits = best_hits(rows, scores, nothing, ids, families, family_codes, wanted, fold)
        bar = -hits[-1, k.COST] if len(hits) == wanted else NO_MATCH
        if bar == NO_MATCH and added == len(terms) and seeds >= count:
            return nothing, False
        budget, seeds = 4 * budget, 4 * seeds
    if rest + others >= bar:
        return nothing, False

    rows = _reaching(sums, touched[:count], int((bar - others - rest) * scale))
    bounds, out = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        bounds[i] = int(sums[rows[i]] / scale) + 1
    add_signals(index, signal_weights, rows, bounds)
    others -= signal_ceiling
    rows = _still_reaching(rows, bounds, bar - rest - others)
    for term in terms[added:]:
        nodes[term, k.CURSOR] = 0
        probe(index, nodes[term], rows, out)
        for i in range(len(rows)):
            bounds[i] += max(out[i] + nodes[term, k.BONUS], 0)
        rest -= nodes[term, k.CEILING]
        rows = _still_reaching(rows, bounds, bar - rest - others)
    return rows, True
