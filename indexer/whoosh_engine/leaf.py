"""A segment as one view sees it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from indexer.arrays import Array, Mask, find
from indexer.whoosh_engine.runs import masks_of
from indexer.whoosh_engine.segment import Segment


class Leaf:
    def __init__(self, segment: Segment, live: Mask | None, earlier: Sequence[Segment]) -> None:
        self.segment = segment
        self.live = live  # by row; None if nothing is deleted
        self.size = segment.size if live is None else int(np.count_nonzero(live))
        self._earlier = earlier

    @cached_property
    def live_masks(self) -> Array:
        return masks_of(np.ones(self.segment.size, np.bool_) if self.live is None else self.live)

    @cached_property
    def family_codes(self) -> Array:
        """By row: where its family first appears, if the view's segments lay end to end."""
        segment = self.segment
        if not self._earlier:
            return segment.eldest
        first = sum(earlier.size for earlier in self._earlier)
        codes: Array = segment.eldest + first
        for earlier in reversed(self._earlier):
            first -= earlier.size
            places, found = find(earlier.rising_families, segment.rising_families)
            codes[segment.rows_by_family[found]] = earlier.rows_by_family[places[found]] + first
        return codes
