"""What a segment is written from: batches, and the live rows of older segments, in one form."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from indexer.arrays import Array, Mask, starts_of
from indexer.batch import Batch
from indexer.whoosh_engine.arrayfile import map_arrays, write_arrays
from indexer.whoosh_engine.columns import ColumnKey, Entries
from indexer.whoosh_engine.segment import Segment


@dataclass(frozen=True)
class Part:
    ids: Array  # by row
    families: Array  # by row
    hashes: Array  # by term, rising
    counts: Array  # by term: how many postings it has, which may be none
    text: Array
    text_starts: Array  # by term
    text_lengths: Array  # by term
    rows: Array  # by posting: by term, and then rising
    impacts: Array  # by posting
    sequence: Array
    sequence_lengths: Array  # by row
    signals: dict[str, Array]
    columns: dict[ColumnKey, Entries]
    spill: mmap.mmap | None = None  # the mapping that its arrays lie in

    def release(self) -> None:
        """Gives back the pages that have been read. They are read again if they are needed."""
        if self.spill:
            self.spill.madvise(mmap.MADV_DONTNEED)


def batch_part(batch: Batch) -> Part:
    columns: dict[ColumnKey, Entries] = {}
    for name, numbers in batch.numbers.items():
        finite = np.isfinite(numbers.values)
        columns["number", name] = Entries(numbers.rows[finite], numbers.values[finite])
    for name, labels in batch.labels.items():
        columns["label", name] = Entries(labels.rows, labels.codes, labels.labels)
    return Part(
        ids=batch.ids,
        families=batch.families,
        **batch.terms._asdict(),
        counts=batch.posting_counts,
        rows=batch.posting_rows,
        impacts=batch.posting_impacts,
        sequence=batch.sequence,
        sequence_lengths=np.diff(batch.sequence_starts),
        signals=dict(batch.signals),
        columns=columns,
    )


def segment_part(segment: Segment, live: Mask | None) -> Part:
    terms = segment.dictionary
    rows, impacts = segment.postings(0, len(terms.hashes))
    part = Part(
        ids=segment.ids,
        families=segment.families,
        **terms.term_list()._asdict(),
        counts=terms.frequencies,
        rows=rows,
        impacts=impacts,
        sequence=segment.sequence,
        sequence_lengths=np.diff(segment.sequence_starts),
        signals=segment.signals,
        columns={key: segment.columns[key].entries() for key in segment.layouts},
    )
    return part if live is None else _only(part, live)


def _only(part: Part, live: Mask) -> Part:
    new_rows = live.cumsum(dtype=np.int32) - 1
    kept = live[part.rows]
    dropped_terms = starts_of(part.counts).searchsorted((~kept).nonzero()[0], "right") - 1
    columns = {}
    for key, (rows, values, labels) in part.columns.items():
        alive = live[rows]
        columns[key] = Entries(new_rows[rows[alive]], values[alive], labels)
    return replace(
        part,
        ids=part.ids[live],
        families=part.families[live],
        counts=part.counts - np.bincount(dropped_terms, minlength=len(part.counts)),
        rows=new_rows[part.rows[kept]],
        impacts=part.impacts[kept],
        sequence=part.sequence[live.repeat(part.sequence_lengths)],
        sequence_lengths=part.sequence_lengths[live],
        signals={name: values[live] for name, values in part.signals.items()},
        columns=columns,
    )


def spilled(parts: Iterable[Part], folder: Path) -> list[Part]:
    """The same parts, with their bulk in a file that has no name, so that no crash can leave it."""
    rest: list[dict[str, Any]] = []

    def arrays() -> Iterator[tuple[str, Array]]:
        for number, part in enumerate(parts):
            rest.append({"signals": part.signals, "columns": part.columns})
            for name, value in vars(part).items():
                if isinstance(value, np.ndarray):
                    yield f"{number} {name}", value

    with tempfile.TemporaryFile(dir=folder) as file:
        write_arrays(file, arrays())
        spill, mapped = map_arrays(file)
    for key, array in mapped.items():
        number, name = key.split()
        rest[int(number)][name] = array
    return [Part(**fields, spill=spill) for fields in rest]
