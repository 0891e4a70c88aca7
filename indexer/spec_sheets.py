"""Turns products' specs into text to search, and into facets. Each distinct spec is read once."""

from array import array
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from catalog.text import fold
from indexer import terms
from indexer.arrays import distinct, starts_of
from indexer.batch import LabelColumn

LONGEST_FACET_VALUE = 40


class _Numbering(dict[tuple[str, str], int]):
    """Each distinct spec's place, and what it says."""

    def __init__(self, words: Mapping[str, list[str]]) -> None:
        self.said: list[str] = []
        self._yes = frozenset(map(fold, words.get("yes", ())))
        self._unsaid = frozenset(map(fold, (*words.get("no", ()), *words.get("unknown", ()))))

    def __missing__(self, spec: tuple[str, str]) -> int:
        # `NFC: Yes` says NFC, and `NFC: No` says nothing.
        label, value = spec
        lowered = value.lower()
        is_unsaid = lowered in self._unsaid or lowered.startswith("不支持")
        self.said.append("" if is_unsaid else label if lowered in self._yes else value)
        self[spec] = place = len(self)
        return place


class SpecSheets:
    def __init__(self, words: Mapping[str, list[str]]) -> None:
        self._numbering = _Numbering(words)
        self._rows: dict[int, int] = {}  # how many specs each has as facets
        self._places = array("i")

    def add(self, row: int, specs: dict[str, str], as_facets: bool) -> str:
        """Returns their text."""
        places = list(map(self._numbering.__getitem__, specs.items()))
        if as_facets:
            self._rows[row] = len(places)
            self._places.fromlist(places)
        return " ".join(filter(None, map(self._numbering.said.__getitem__, places)))

    def columns(self) -> dict[str, LabelColumn]:
        """The short specs. There may be thousands of columns."""
        specs, spec = list(self._numbering), np.array(self._places, np.int32)
        labels: dict[str, int] = {}
        values: defaultdict[str, list[str]] = defaultdict(list)
        places = np.full((len(specs), 2), -1, np.int32)  # by spec: in `labels`, and in its `values`
        for at in distinct(spec.copy()).tolist():
            label, value = specs[at]
            if len(label) <= LONGEST_FACET_VALUE >= len(value):
                places[at] = labels.setdefault(label, len(labels)), len(values[label])
                values[label].append(value)
        if not labels:
            return {}
        rows = np.fromiter(self._rows, np.int32).repeat(list(self._rows.values()))
        is_short = places[spec, 0] >= 0
        rows, (label_codes, codes) = rows[is_short], places[spec[is_short]].T.copy()
        columns = {terms.SPEC_LABELS_COLUMN: LabelColumn(rows, label_codes, list(labels))}
        order = label_codes.argsort(kind="stable")
        rows, codes, starts = rows[order], codes[order], starts_of(np.bincount(label_codes))
        for label, (start, end) in zip(labels, pairwise(starts.tolist()), strict=True):
            own = LabelColumn(rows[start:end], codes[start:end], values[label])
            columns[terms.SPEC_COLUMN + label] = own
        return columns
