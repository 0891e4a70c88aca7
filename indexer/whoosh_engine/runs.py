"""Packs lists of rows into runs, and unpacks them. `kernels.layout` says what a run is."""

import numpy as np

from indexer.arrays import Array, Mask, Rows, distinct, run_heads
from indexer.whoosh_engine.kernels.layout import BLOCK_BITS, BLOCK_ROWS, PEAK_BITS

_CODE_BITS = 32
_STEP = 1 << 16  # runs unpacked at once, which bounds the temporary arrays


def block_count(rows: int) -> int:
    return -(-rows // BLOCK_ROWS)


def masks_of(chosen: Mask) -> Array:
    """A mask for each block, given a flag for each row."""
    masks = np.zeros(block_count(len(chosen)), "<i8")
    bits = np.packbits(chosen, bitorder="little")
    masks.view(np.uint8)[: len(bits)] = bits
    return masks


def bits_of(rows: Array) -> Array:
    """Each row's bit in its block."""
    bits: Array = np.left_shift(1, rows & BLOCK_ROWS - 1, dtype=np.int64)
    return bits


def row_counts(masks: Array) -> Array:
    counts: Array = np.bitwise_count(masks.view(np.uint64))  # it would drop a sign
    return counts


def packed_runs(rows: Rows, firsts: Array) -> tuple[Array, Array, Array]:
    """For rising lists that start at `firsts`: the runs, their masks, and where they start."""
    blocks = rows >> BLOCK_BITS
    is_head = run_heads(blocks)
    is_head[firsts] = True
    heads = is_head.nonzero()[0]
    # A run's bits are distinct, so its mask is their sum. `reduceat` is slow on short runs.
    sums = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(bits_of(rows), out=sums[1:])
    masks = np.diff(sums.take(heads), append=sums[-1])
    return blocks.take(heads).view(np.uint32) << PEAK_BITS, masks, heads


def coded_runs(rows: Rows, codes: Array) -> tuple[Array, Array, Array]:
    """Runs by rising block, their masks and their codes, given pairs of a row and a code."""
    blocks = (rows >> BLOCK_BITS).astype(np.int64)
    keys = distinct((blocks << _CODE_BITS | codes) << BLOCK_BITS | rows & BLOCK_ROWS - 1)
    rows = (keys >> _CODE_BITS + BLOCK_BITS << BLOCK_BITS | keys & BLOCK_ROWS - 1).astype(np.int32)
    keys >>= BLOCK_BITS
    runs, masks, heads = packed_runs(rows, run_heads(keys).nonzero()[0])
    return runs, masks, keys.take(heads).astype(np.int32)


def unpacked_rows(runs: Array, masks: Array) -> Rows:
    """The rows of each run in turn."""
    rows, end = np.empty(row_counts(masks).sum(dtype=np.int64), np.int32), 0
    for at in range(0, len(runs), _STEP):
        bits = np.unpackbits(masks[at : at + _STEP].view(np.uint8), bitorder="little")
        places = bits.view(np.bool_).nonzero()[0]
        blocks = runs[at : at + _STEP].take(places >> BLOCK_BITS) >> PEAK_BITS
        rows[end : (end := end + len(places))] = blocks << BLOCK_BITS | places & BLOCK_ROWS - 1
    return rows
