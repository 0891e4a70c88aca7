"""Counts how many matching products each hit stands for."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import bind
from indexer.whoosh_engine.kernels.compiling import bit_count, kernel, lean_kernel, mapped
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, BLOCK_ROWS, Integer, Record
from indexer.whoosh_engine.kernels.matching import conditions_of, narrow
from indexer.whoosh_engine.kernels.seeking import first_from


@lean_kernel
def _has_kin(segments: Array, family_code: Integer) -> bool:
    row = family_code
    for segment in segments:
        if row < segment.ids.length:
            return bool(mapped(segment.kin, np.int64)[row >> BLOCK_BITS] >> row % BLOCK_ROWS & 1)
        row -= segment.ids.length
    return False


@kernel
def _matching_members(segment: Record, nodes: Array, family: Integer) -> int:
    families = mapped(segment.rising_families, np.int64)
    start = end = first_from(families, family)
    while end < len(families) and families[end] == family:
        end += 1
    blocks, masks, count = np.empty(end - start, np.int64), np.zeros(end - start, np.int64), 0
    for row in mapped(segment.rows_by_family, np.int32)[start:end]:
        count += count == 0 or blocks[count - 1] != row >> BLOCK_BITS
        blocks[count - 1] = row >> BLOCK_BITS
        masks[count - 1] |= 1 << row % BLOCK_ROWS
    conditions, total = conditions_of(nodes, len(nodes) - 1), 0
    for i in range(narrow(segment, nodes, conditions, blocks[:count], masks[:count])):
        total += bit_count(masks[i])
    return total


@kernel
def count_variants(segments: Array, steps: Array, hits: Array, fold: bool) -> None:
    """Fills that column of the hits, given a program with no boosts."""
    related, count = np.empty(len(hits), np.int64), 0
    for at in range(len(hits)):
        has_kin = fold and _has_kin(segments, hits[at, k.FAMILY_CODE])
        hits[at, k.VARIANTS], related[count] = not has_kin, at
        count += has_kin
    for number in range(len(segments) if count else 0):
        nodes = bind(segments, number, steps)
        for at in related[:count]:
            hits[at, k.VARIANTS] += _matching_members(segments[number], nodes, hits[at, k.FAMILY])
