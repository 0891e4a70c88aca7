"""Phrases and proximity, found by reading the candidates' text instead of position lists."""

from collections.abc import Callable, Sequence

import numpy as np

from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.arrays import Array, Rows, spread
from indexer.whoosh_engine.segment import Segment

# Takes the text of many rows end to end, as ordinals, and returns the places that pass.
Test = Callable[[Array], Array]

_ROWS_AT_ONCE = 4096  # so that the text stays in the cache


def passing(segment: Segment, rows: Rows, test: Test) -> Rows:
    mask = np.zeros(len(rows), np.bool_)
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[at : at + _ROWS_AT_ONCE]
        starts = segment.sequence_starts.take(some)
        lengths = segment.sequence_starts[1:].take(some) - starts
        places = test(segment.sequence.take(spread(starts, lengths)))
        mask[at + lengths.cumsum().searchsorted(places, "right")] = True
    return rows[mask]


def run_starts(text: Array, run: Sequence[int]) -> Array:
    """Where the run starts. The gap that ends every field keeps each step within the text."""
    places: Array = (text == run[0]).nonzero()[0]
    for step, ordinal in enumerate(run[1:], 1):
        places = places[text.take(places + step) == ordinal]
    return places


def near(text: Array, left: Sequence[int], right: Sequence[int], gap: int) -> Array:
    """Where either run ends with the other following in its field, within `gap` terms."""
    lefts, rights = run_starts(text, left), run_starts(text, right)
    field_ends = (text == FIELD_GAP).nonzero()[0]
    found = []
    for ends, others in ((lefts + len(left), rights), (rights + len(right), lefts)):
        following = np.append(others, len(text))[others.searchsorted(ends)]
        in_field = following < field_ends[field_ends.searchsorted(ends)]
        found.append(ends[in_field & (following - ends <= gap)])
    return np.concatenate(found)
