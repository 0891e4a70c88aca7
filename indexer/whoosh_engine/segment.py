"""One segment's file, mapped. It never changes: deletions are kept in the table of contents."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from indexer.whoosh_engine.arrayfile import map_arrays
from indexer.whoosh_engine.arrays import Array, Rows, find, join
from indexer.whoosh_engine.columns import Column, ColumnKey, Layout
from indexer.whoosh_engine.dictionary import Dictionary

SIGNAL_PREFIX = "signal."

# What a probe costs, in about nanoseconds, by bisection and by scattering the postings first.
_BISECT_COST = 30
_SCATTER_COST = 3
_SCATTER_SETUP_COST = 2000
_ROWS_CLEARED_PER_COST = 40
# Up to this many rows, the number of array operations matters more than their size.
_FEW_ROWS = 200


class Postings(msgspec.Struct, gc=False, eq=False):
    """One term in one segment."""

    ordinal: int
    start: int  # in the segment's postings
    count: int
    peak: int  # the greatest impact
    slot: int | None  # in the segment's dense impacts
    rows: Rows


class _Columns(dict[ColumnKey, Column]):
    def __init__(self, load: Callable[[ColumnKey], Column]) -> None:
        self._load = load

    def __missing__(self, key: ColumnKey) -> Column:
        return self.setdefault(key, self._load(key))


class Segment:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._mapping, arrays = map_arrays(file)
        self.dictionary = Dictionary(arrays)
        self.ids = arrays["ids"]  # by row
        self.size = size = len(self.ids)
        self.families = arrays["families"]  # by row
        self.eldest = arrays["eldest"]  # by row: the first row of its family
        self.rising_families = arrays["rising_families"]
        self.rows_by_family = arrays["rows_by_family"]  # beside those
        self._rising_ids = arrays["rising_ids"]
        self._rows_by_id = arrays["rows_by_id"]  # beside those
        self.posting_rows = arrays["posting_rows"]  # by ordinal, and then rising
        self.posting_impacts = arrays["posting_impacts"]  # beside those
        self._peaks = arrays["peaks"]  # by ordinal
        self._dense = arrays["dense_impacts"].reshape(-1, size)  # [slot, row]; 0 where absent
        self._slots = {term: slot for slot, term in enumerate(arrays["dense_ordinals"].tolist())}
        self.sequence = arrays["sequence"]  # as in `Batch`, in ordinals
        self.sequence_starts = arrays["sequence_starts"]
        self.signals = {
            name.removeprefix(SIGNAL_PREFIX): values
            for name, values in arrays.items()
            if name.startswith(SIGNAL_PREFIX)
        }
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

    @cached_property
    def signal_ranges(self) -> dict[str, tuple[float, float]]:
        return {name: (float(v.min()), float(v.max())) for name, v in self.signals.items()}

    def rows_of(self, ids: Array) -> tuple[Array, Array]:
        """The rows of those IDs that are here, in the IDs' order, and which IDs those are."""
        places, found = find(self._rising_ids, ids)
        return self._rows_by_id[places[found]], found

    def members(self, families: Array) -> Rows:
        """The rows of these distinct families."""
        return np.sort(self.rows_by_family.take(join(self.rising_families, families)[1]))

    def postings(self, hashes: Array) -> list[Postings | None]:
        ordinals, counts = self.dictionary.look_up(hashes)
        starts, peaks = self.dictionary.starts.data, self._peaks.data
        rows, slot_of = self.posting_rows, self._slots.get
        return [
            Postings(at, start := starts[at], n, peaks[at], slot_of(at), rows[start : start + n])
            if n
            else None
            for at, n in zip(ordinals.tolist(), counts.tolist(), strict=True)
        ]

    def own_impacts(self, term: Postings) -> Array:
        """Beside `term.rows`."""
        return self.posting_impacts[term.start : term.start + term.count]

    def impacts(self, term: Postings, rows: Rows) -> Array:
        """The term's impact in each row, or 0."""
        if rows is term.rows:
            return self.own_impacts(term)
        impacts: Array
        if term.slot is not None:
            impacts = self._dense[term.slot].take(rows)
        elif self._bisects(term, rows):
            places, found = find(term.rows, rows)
            impacts = self.own_impacts(term).take(places, mode="clip") * found
        elif term.count * _BISECT_COST < len(rows):
            places, found = find(rows, term.rows)
            impacts = np.zeros(len(rows), np.uint8)
            impacts[places[found]] = self.own_impacts(term)[found]
        else:
            dense = np.zeros(self.size, np.uint8)
            dense[term.rows.astype(np.intp)] = self.own_impacts(term)
            impacts = dense.take(rows)
        return impacts

    def holding(self, term: Postings, rows: Rows) -> Rows:
        """Those of the rows that hold the term."""
        if term.slot is None and self._bisects(term, rows):
            return rows[find(term.rows, rows)[1]]
        return rows.compress(self.impacts(term, rows) > 0)

    def _bisects(self, term: Postings, rows: Rows) -> bool:
        scatter = term.count * _SCATTER_COST + self.size // _ROWS_CLEARED_PER_COST
        return len(rows) * _BISECT_COST < scatter + _SCATTER_SETUP_COST

    def impact_table(self, terms: Sequence[Postings], rows: Rows) -> Array:
        """[term, row]. For a few rows, all terms share every operation but the bisection."""
        if len(rows) > _FEW_ROWS or len(terms) < 3:
            return np.array([self.impacts(term, rows) for term in terms])
        # A row past a term's last is sent to the last, by leaving that out of the bisection.
        places = np.array([term.rows[:-1].searchsorted(rows) for term in terms])
        places += np.array([term.start for term in terms])[:, None]
        table: Array = self.posting_impacts.take(places)
        table *= self.posting_rows.take(places) == rows
        return table
