"""Analysed products, as flat arrays: what an engine stores.

A "row" is a product's place in `Batch.ids`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from indexer.arrays import Array
from indexer.term_list import TermList

FIELD_GAP = -1
IMPACT_SCALE = 255  # an impact of 1.0 is stored as this


@dataclass(frozen=True)
class NumberColumn:
    """One entry for each value, by rising row. A product may have none, or several."""

    rows: NDArray[np.int32]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class LabelColumn:
    """One entry for each distinct value of a product, by rising row."""

    rows: NDArray[np.int32]
    codes: NDArray[np.int32]  # places in `labels`
    labels: list[str]


@dataclass(frozen=True)
class Batch:
    ids: NDArray[np.int64]  # distinct product IDs
    families: NDArray[np.int64]  # by row
    terms: TermList
    posting_counts: NDArray[np.int32]  # by term; it may have none
    # One entry for each pair of a term and a row, by term and then by row.
    posting_rows: Array  # of any integer type
    posting_impacts: NDArray[np.uint8]  # saturated BM25F frequency, from 1 to IMPACT_SCALE
    # Each product's text in reading order, as places in `terms`, with FIELD_GAP after each field.
    # Every term in it has a posting for that row.
    sequence: NDArray[np.int32]
    sequence_starts: NDArray[np.int64]  # by row, and then the end
    signals: dict[str, NDArray[np.float32]]  # by row, from 0 to 1
    numbers: dict[str, NumberColumn]
    labels: dict[str, LabelColumn]

    @property
    def posting_terms(self) -> Array:
        """Each posting's place in `terms`."""
        return np.arange(len(self.posting_counts)).repeat(self.posting_counts)
