"""Picks the best hits."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import advance
from indexer.whoosh_engine.kernels.layout import Integer, kernel


@kernel
def add_ranks(
    layers: Array,
    listed_rows: Array,
    listed_codes: Array,
    values: int,
    descending: bool,
    rows: Array,
    keys: Array,
    passed: int,
) -> int:
    """Adds each row's place among a column's `values`, to the keys that still stand at `passed`.

    A row with no value moves past them all. Returns how many did.
    """
    at: Integer = np.int64(0)
    without = 0
    for i in range(len(rows)):
        if keys[i] != passed:
            continue
        rank, row = values, np.int64(rows[i])
        for layer in range(len(layers)):
            code = layers[layer, np.uint32(row)]
            rank = min(rank, values - code if descending else code - 1) if code else rank
        if at < len(listed_rows) and listed_rows[at] < row:
            at = advance(listed_rows, at, len(listed_rows), row)
        while at < len(listed_rows) and listed_rows[at] == row:
            rank = min(rank, values - listed_codes[at] if descending else listed_codes[at] - 1)
            at += 1
        keys[i] += rank
        without += rank == values
    return without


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
    worst_key = worst_cost = worst_id = -k.NO_MATCH  # of a full table
    for step in range(len(rows)):
        i = np.uint64(last - step if backwards else step)
        key, cost = np.int64(keys[i]) if len(keys) else 0, -scores[i]
        if key > worst_key or (key == worst_key and cost > worst_cost):
            continue
        row = np.uint32(rows[i])
        if key == worst_key and cost == worst_cost and ids[row] > worst_id:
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
        if count == wanted:
            worst_key, worst_cost = hits[count - 1, k.SORT_KEY], hits[count - 1, k.COST]
            worst_id = hits[count - 1, k.ID]
    return hits[:count]
