"""Has every kernel loaded, or compiled, by searching a tiny index."""

import tempfile
from pathlib import Path

import numpy as np

from indexer.batch import IMPACT_SCALE, Batch, LabelColumn, NumberColumn
from indexer.plan import Plan, Term
from indexer.term_list import listed
from indexer.whoosh_engine.arrayfile import write_arrays
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.parts import batch_part
from indexer.whoosh_engine.segment import Segment
from indexer.whoosh_engine.view import ArrayView
from indexer.whoosh_engine.writer import segment_arrays


def warm_kernels() -> None:
    rows = np.arange(2, dtype=np.int32)
    zeros = np.zeros_like(rows)
    batch = Batch(
        ids=rows.astype(np.int64),
        families=zeros.astype(np.int64),
        terms=listed(["term"])[0],
        posting_counts=np.array([len(rows)], np.int32),
        posting_rows=rows,
        posting_impacts=np.full(len(rows), IMPACT_SCALE, np.uint8),
        sequence=zeros[:0],
        sequence_starts=np.zeros(len(rows) + 1, np.int64),
        signals={},
        numbers={"price": NumberColumn(rows, np.ones(len(rows)))},
        labels={"facet": LabelColumn(rows, zeros, ["label"])},
    )
    with tempfile.NamedTemporaryFile() as file:
        write_arrays(file, segment_arrays([batch_part(batch)]))
        view = ArrayView([Leaf(Segment(Path(file.name)), None, [])], "warming")
    view.frequencies(["term"])
    view.run(Plan(match=Term("term", 1.0), facets=("facet",), histograms=("price",)))
