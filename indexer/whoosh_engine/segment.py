"""One segment's file, mapped. It never changes: deletions are kept in the table of contents."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from indexer.arrays import Array, Rows, find
from indexer.whoosh_engine.arrayfile import map_arrays
from indexer.whoosh_engine.columns import Column, ColumnKey, Layout
from indexer.whoosh_engine.dictionary import Dictionary
from indexer.whoosh_engine.kernels.layout import RUNS_PER_IMPACT_START
from indexer.whoosh_engine.runs import row_counts, unpacked_rows


class _Columns(dict[ColumnKey, Column]):
    def __init__(self, load: Callable[[ColumnKey], Column]) -> None:
        self._load = load

    def __missing__(self, key: ColumnKey) -> Column:
        return self.setdefault(key, self._load(key))


class Segment:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._mapping, arrays = map_arrays(file)
        self.arrays = arrays
        self.dictionary = Dictionary(arrays)
        self.ids = arrays["ids"]  # by row
        self.size = size = len(self.ids)
        self.families = arrays["families"]  # by row
        self.eldest = arrays["eldest"]  # by row: the first row of its family
        self.rising_families = arrays["rising_families"]
        self.rows_by_family = arrays["rows_by_family"]  # beside those
        self._rising_ids = arrays["rising_ids"]
        self._rows_by_id = arrays["rows_by_id"]  # beside those
        self._run_starts = arrays["run_starts"]  # by ordinal, and then the end
        self._runs = arrays["runs"]  # by ordinal, and then rising
        self._masks = arrays["masks"]  # beside those
        self._impacts = arrays["impacts"]  # for each row of each run
        self._impact_starts = arrays["impact_starts"]  # of every few runs
        self.sequence = arrays["sequence"]  # as in `Batch`, in ordinals
        self.sequence_starts = arrays["sequence_starts"]
        names = msgspec.msgpack.decode(arrays["signal_names"].data, type=list[str])
        self.signals = dict(zip(names, arrays["signals"].reshape(-1, size), strict=True))  # by row
        self.layouts = layouts = {
            (layout.kind, layout.name): layout
            for layout in msgspec.msgpack.decode(arrays["layouts"].data, type=list[Layout])
        }
        self.columns = _Columns(lambda key: Column(layouts[key], arrays, size))

    def is_whole(self) -> bool:
        """False once the file has been cut short, when reading it would kill the process."""
        return self._mapping.size() == len(self._mapping)

    def column(self, key: ColumnKey) -> Column | None:
        return self.columns[key] if key in self.layouts else None

    def postings(self, first: int, end: int) -> tuple[Rows, Array]:
        """The rows and impacts of the terms with these ordinals, one term after another."""
        start, stop = self._run_starts[[first, end]].tolist()
        rows = unpacked_rows(self._runs[start:stop], self._masks[start:stop])
        if not len(rows):
            return rows, self._impacts[:0]
        sample, passed = divmod(start, RUNS_PER_IMPACT_START)
        at = self._impact_starts.item(sample)
        at += int(row_counts(self._masks[start - passed : start]).sum())
        return rows, self._impacts[at : at + len(rows)]

    def rows_of(self, ids: Array) -> tuple[Array, Array]:
        """The rows of those IDs that are here, in the IDs' order, and which IDs those are."""
        places, found = find(self._rising_ids, ids)
        return self._rows_by_id[places[found]], found
