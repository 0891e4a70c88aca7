"""The records that kernels read. This module does not load Numba."""

from struct import Struct
from typing import Any

import numpy as np

Record = Any  # one item of an array of the types below
# Numba compiles a kernel again for a literal or a narrower integer, so callers pass `np.int64`.
Integer = int | np.int64

SCORE_UNIT = 2**30  # a score of 1.0

BLOCK_BITS = 6
BLOCK_ROWS = 1 << BLOCK_BITS
# A "run" is what one term, or one value of a column, has in one block. It is a mask, and beside
# that `block << PEAK_BITS | its highest impact`.
PEAK_BITS = 8
PEAK_MASK = 2**PEAK_BITS - 1
RUNS_PER_IMPACT_START = 8  # the masks of so many runs fill a cache line

# An array, by its address and length. Handing over the arrays themselves would cost a small
# search more than its work does. `indexer.whoosh_engine.tables` keeps them alive.
_SPAN = [("address", np.int64), ("length", np.int64)]


def _spans(names: str) -> list[tuple[str, Any]]:
    return [(name, _SPAN) for name in names.split()]


def _fields(names: str, kind: type) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


# One segment as a view sees it. `Segment` and `Leaf` describe the arrays.
SEGMENT = np.dtype(
    _spans("hashes frequencies run_starts runs masks impact_starts impacts")
    + _spans("sequence sequence_starts ids families rising_families rows_by_family")
    + _spans("family_codes live kin")
)
# One segment's part of a column. `values` has a rising number for each code from 1. For labels,
# that is the label's place among those of all segments.
COLUMN = np.dtype(_spans("layers runs masks codes values"))
COLUMN_BYTES = COLUMN.itemsize
# One segment's part of a signal: by row, then its bounds by block, and then over all.
SIGNAL = np.dtype(_spans("values lows highs") + _fields("least greatest", np.float64))

# The kinds of node. Those from ALL to FIXED need every child, and those from FILTER read a column.
TERM, ALL, PHRASE, NEAR, FIXED, SOME, BEST, NOT, FILTER, IDS = range(10)

# A node of a program. Its argument is a term's hash, a count of children, or the address of a
# COLUMN for each segment. A filter passes the values from `low` to just under `past`. For a NEAR,
# `low` is 1 if its left side opens the first fields.
STEP = np.dtype(
    [("kind", np.int64), ("argument", np.uint64), *_fields("weight low past", np.float64)]
)
pack_step = Struct("=qQddd").pack

# A step, bound to one segment.
NODE = np.dtype(
    [
        ("kind", np.int64),
        ("first", np.int64),  # the first node of its subtree
        ("parent", np.int64),  # or -1
        ("size", np.int64),  # about how many blocks match; exact for a term; 0 only if none does
        ("argument", np.int64),  # a term's ordinal, or the address of a COLUMN
        ("start", np.int64),  # the first of a term's runs, or of the codes that a filter passes
        ("end", np.int64),
        ("weight", np.int64),  # for each unit of impact; or a fixed score; or the gap of a NEAR
        # Scores gather in the rows of a table. A node joins the row `level`, and its children the
        # row `inner`. A child of BEST is a rival: it raises what is there, where others add to it.
        ("level", np.int64),
        ("inner", np.int64),
        ("is_rival", np.int64),
        ("left_opens", np.int64),
    ]
)

# The rows of a table of matches, which has a column for each block, in order.
IN_SEGMENT, IN_BLOCK, MASK = range(3)
# The columns of a table of hits. The first three order them.
SORT_KEY, COST, ID, FAMILY, FAMILY_CODE, VARIANTS = range(6)
