"""Small NumPy operations that analysis and the engine share."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = NDArray[np.int32]
Mask = NDArray[np.bool_]

NO_ROWS: Rows = np.empty(0, np.int32)


def joined(pieces: Sequence[Array]) -> Array:
    """The pieces end to end. A single piece is not copied."""
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def starts_of(lengths: Array) -> NDArray[np.int64]:
    """Where each run starts when runs of these lengths lie end to end, and then the end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spread(starts: Array, lengths: Array) -> NDArray[np.int64]:
    """Every place in the ranges that have these starts and lengths."""
    places: NDArray[np.int64] = (starts - lengths.cumsum() + lengths).repeat(lengths)
    places += np.arange(len(places))
    return places


def steps_of(lengths: Array, items: int) -> Iterator[slice]:
    """Slices of `lengths` that add up to about so many items each."""
    starts = starts_of(lengths)
    cuts = starts.searchsorted(np.arange(items, starts[-1], items)).tolist()
    return (slice(*ends) for ends in pairwise([0, *cuts, len(lengths)]))


def run_heads(values: Array) -> Mask:
    """Which values differ from the one before."""
    heads = np.empty(len(values), np.bool_)
    heads[:1] = True
    np.not_equal(values[1:], values[:-1], out=heads[1:])
    return heads


def distinct(values: Array) -> Array:
    """The distinct values, rising. Sorts `values` in place, which `np.unique` is too slow to do."""
    values.sort()
    return values.compress(run_heads(values))


def find(rising: Array, wanted: Array) -> tuple[NDArray[np.intp], Mask]:
    """Where each wanted value is in `rising`, which is not empty, and whether it is there."""
    places = rising.searchsorted(wanted)
    return places, rising.take(places, mode="clip") == wanted
