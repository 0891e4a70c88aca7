"""Finds the rows that may share their family with another, in any segment of a view.

Only those need care when families are counted. A replaced product does not share it with its own
deleted row, or every update would slow the counting down.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from indexer.arrays import Array, starts_of
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.runs import bits_of


def kin_masks(leaves: Sequence[Leaf]) -> list[Array]:
    """For each segment. The first row of such a family is among them, even if it is deleted."""
    masks = [leaf.segment.arrays["kin"] for leaf in leaves]
    if len(leaves) < 2:
        return masks
    # Rows are numbered as family codes are: as if the segments lay end to end.
    firsts = starts_of(np.array([leaf.segment.size for leaf in leaves]))

    def by_segment(rows: Array) -> Iterator[tuple[int, Array, Array]]:
        for number in range(len(leaves)):
            chosen = (rows >= firsts[number]) & (rows < firsts[number + 1])
            yield number, chosen, rows[chosen] - firsts[number]

    def is_set(rows: Array, in_masks: Sequence[Array]) -> Array:
        flags = np.zeros(len(rows), np.bool_)
        for number, chosen, own in by_segment(rows):
            flags[chosen] = in_masks[number][own >> BLOCK_BITS] & bits_of(own) != 0
        return flags

    live = [leaf.live_masks for leaf in leaves]
    codes = np.concatenate([leaf.family_codes for leaf in leaves[1:]])
    rows = np.arange(firsts[1], firsts[-1])
    joins_earlier = (codes < firsts[1:-1].repeat(np.diff(firsts[1:]))) & is_set(rows, live)
    rows, codes = rows[joins_earlier], codes[joins_earlier]
    _, family, joiners = np.unique(codes, return_inverse=True, return_counts=True)
    is_shared = (joiners[family] > 1) | is_set(codes, live) | is_set(codes, masks)
    masks = [own.copy() for own in masks]
    for number, _, own in by_segment(np.concatenate((rows[is_shared], codes[is_shared]))):
        np.bitwise_or.at(masks[number], own >> BLOCK_BITS, bits_of(own))
    return masks
