"""What the kernels share."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from xxhash import xxh32_hexdigest

from indexer.arrays import Array

# Numba compiles a kernel again for a literal or a narrower integer, so callers pass `np.int64`.
Integer = int | np.int64

_Function = TypeVar("_Function", bound=Callable[..., Any])

SCORE_UNIT = 2**30  # a score of 1.0
NO_MATCH = -(2**62)  # stands in for a score

# A "block" is 64 rows, and a "run" is one term's postings in one block. A run is stored as
# `block << 8 | its highest impact`.
BLOCK_BITS = 6

# What a node is. Its argument is a term's hash, a count of children, or a filter's number.
TERM, ALL, PHRASE, NEAR, FIXED, SOME, BEST, NOT, COLUMN, IDS = range(10)

# What binding finds out about each node in one segment: the columns of the `nodes` table.
KIND = 0
ARGUMENT = 1  # for a term, its ordinal; for a filter, where it starts in `filters`
WEIGHT = 2  # for each unit of a term's impact; or the fixed score; or the gap of a NEAR
FIRST = 3  # the first node of its subtree
SIZE = 4  # at least as many rows as match; exact for a term
START = 5  # of a term's postings
CURSOR = 6  # how far the probes have come through its postings
CEILING = 7  # the most that the node itself adds to a score
NODE_FIELDS = 8

# The columns of a table of hits. The first three order them.
SORT_KEY, COST, ID, FAMILY, FAMILY_CODE, ROW = range(6)


class Index(NamedTuple):
    """One segment as a view sees it. `Segment` and `Leaf` describe the arrays."""

    hashes: Array
    starts: Array
    run_starts: Array
    runs: Array
    rows: Array
    impacts: Array
    sequence: Array
    sequence_starts: Array
    signals: Array
    layers: Array
    listed_rows: Array
    listed_codes: Array
    live: Array  # empty if nothing is deleted


@cache
def _edition() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return xxh32_hexdigest(b"".join(path.read_bytes() for path in sources))


def kernel(function: _Function) -> _Function:
    """Compiled on first use, and kept on the disk for later processes."""
    import numba  # slow to load, and of no use to a process that only writes

    # Numba keeps a kernel under this name, and would not notice a change in the ones it calls.
    function.__qualname__ += f"_{_edition()}"
    compiled = numba.njit(error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles for itself
        compiled.enable_caching()
    return cast(_Function, compiled)
