"""Tests phrases and proximity, by reading a row's text."""

import numpy as np

from indexer.arrays import Array
from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.compiling import (
    lean_kernel,
    lowest_bit,
    mapped,
    prefetch,
    without_lowest,
)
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
def _has_phrase(text: Array, nodes: Array, phrase: Integer) -> bool:
    first = nodes[nodes[phrase].first].argument
    for at in range(len(text)):
        if text[at] == first and _phrase_end(text, at, nodes, phrase) >= 0:
            return True
    return False


@lean_kernel
def _is_followed(text: Array, nodes: Array, one: Integer, other: Integer, near: Record) -> bool:
    """Whether one PHRASE comes soon enough before the other."""
    first, second = nodes[nodes[one].first].argument, nodes[nodes[other].first].argument
    left_opens, gap = near.left_opens, near.weight
    for at in range(len(text)):
        if text[at] != first:
            if left_opens and (at == 0 or text[at - 1] == FIELD_GAP):
                break
            continue
        end = _phrase_end(text, at, nodes, one)
        for start in range(end, end + gap + 1 if end >= 0 else end):
            word = text[np.uint64(start)]
            if word == FIELD_GAP:
                break
            if word == second and _phrase_end(text, start, nodes, other) >= 0:
                return True
    return False


@lean_kernel
def _has_place(text: Array, nodes: Array, at: Integer) -> bool:
    node, left, right = nodes[at], nodes[at - 1].first - 1, at - 1
    if node.kind == k.PHRASE:
        return _has_phrase(text, nodes, at)
    return _is_followed(text, nodes, left, right, node) or (
        not node.left_opens and _is_followed(text, nodes, right, left, node)
    )


@lean_kernel
def keep_placed(segment: Record, nodes: Array, node: Integer, blocks: Array, masks: Array) -> None:
    """Keeps the rows that have a PHRASE, or the two PHRASEs of a NEAR close enough."""
    sequence, starts = mapped(segment.sequence, np.int32), mapped(segment.sequence_starts, np.int64)
    for i in range(len(blocks)):
        bits = masks[i + 1] if i + 1 < len(blocks) else 0
        while bits:  # a block ahead
            start = starts[blocks[i + 1] << BLOCK_BITS | lowest_bit(bits)]
            prefetch(segment.sequence.address + start * sequence.itemsize)
            bits = without_lowest(bits)
        bits = masks[i]
        while bits:
            row = blocks[i] << BLOCK_BITS | lowest_bit(bits)
            if not _has_place(sequence[starts[row] : starts[row + 1]], nodes, node):
                masks[i] ^= 1 << lowest_bit(bits)
            bits = without_lowest(bits)
