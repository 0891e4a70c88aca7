"""Tests phrases and proximity, by reading a row's text."""

import numpy as np

from indexer.arrays import Array
from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.compiling import lean_kernel, lowest_bit, mapped
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, Integer, Record


@lean_kernel
def _phrase_end(text: Array, at: Integer, nodes: Array, phrase: Integer) -> Integer:
    """Where a PHRASE's terms end if they start at `at`, or -1. A field's gap stops any overrun."""
    for term in range(nodes[phrase].first, phrase):
        if text[at] != nodes[term].argument:
            return -1
        at += 1
    return at


@lean_kernel
def _has_place(text: Array, nodes: Array, node: Integer) -> bool:
    if nodes[node].kind == k.PHRASE:
        for at in range(len(text)):  # noqa: SIM110 - Numba has no `any` over generators
            if _phrase_end(text, at, nodes, node) >= 0:
                return True
        return False
    left, right = nodes[node - 1].first - 1, node - 1
    for one, other in ((left, right), (right, left)):
        for at in range(len(text)):
            end = _phrase_end(text, at, nodes, one)
            for start in range(end, end + nodes[node].weight + 1 if end >= 0 else end):
                if text[start] == FIELD_GAP:
                    break
                if _phrase_end(text, start, nodes, other) >= 0:
                    return True
    return False


@lean_kernel
def keep_placed(segment: Record, nodes: Array, node: Integer, blocks: Array, masks: Array) -> None:
    """Keeps the rows that have a PHRASE, or the two PHRASEs of a NEAR close enough."""
    sequence, starts = mapped(segment.sequence, np.int32), mapped(segment.sequence_starts, np.int64)
    for i in range(len(blocks)):
        bits = masks[i]
        while bits:
            row = blocks[i] << BLOCK_BITS | lowest_bit(bits)
            if not _has_place(sequence[starts[row] : starts[row + 1]], nodes, node):
                masks[i] ^= bits & -bits
            bits &= bits - 1
