"""Turns a batch's arrays into one JSON document for each product."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from indexer.batch import FIELD_GAP, IMPACT_SCALE, Batch
from indexer.opensearch_engine import layout
from indexer.opensearch_engine.cluster import Json
from indexer.opensearch_engine.state import LABEL, NUMBER
from indexer.terms import WRITTEN

_IMPACT_ENDINGS = [f"{layout.BEFORE_VALUE}{impact}" for impact in range(IMPACT_SCALE + 1)]


def documents(batch: Batch) -> Iterator[Json]:
    terms = list(map(layout.spelled, batch.terms.texts()))
    by_row = batch.posting_rows.argsort(kind="stable")
    places, impacts = batch.posting_terms[by_row], batch.posting_impacts[by_row]
    starts = batch.posting_rows[by_row].searchsorted(np.arange(len(batch.ids) + 1))
    join = layout.BETWEEN_TERMS.join
    for row, columns in enumerate(_columns(batch)):
        postings = slice(starts[row], starts[row + 1])
        own = [terms[place] for place in places[postings].tolist()]
        endings = [_IMPACT_ENDINGS[impact] for impact in impacts[postings].tolist()]
        sequence = batch.sequence[batch.sequence_starts[row] : batch.sequence_starts[row + 1]]
        yield {
            layout.ID: int(batch.ids[row]),
            layout.FAMILY: int(batch.families[row]),
            layout.IMPACTS: join(map(str.__add__, own, endings)),
            layout.TEXT: [
                join([terms[place] for place in field])
                for is_gap, field in groupby(sequence.tolist(), FIELD_GAP.__eq__)
                if not is_gap
            ],
            layout.TERMS: own,
            layout.WORDS: [term for term in own if term.startswith(WRITTEN)],
            **columns,
        }


def _columns(batch: Batch) -> list[Json]:
    products: list[Json] = [{layout.COLUMNS: set()} for _ in batch.ids]

    def add(column: str, field: str, rows: list[int], values: list[float] | list[str]) -> None:
        for row, value in zip(rows, values, strict=True):
            products[row].setdefault(field, []).append(value)
            products[row][layout.COLUMNS].add(column)

    for name, numbers in batch.numbers.items():
        field = layout.number_field(name)
        add(_listed(NUMBER, name), field, numbers.rows.tolist(), numbers.values.tolist())
    for name, column in batch.labels.items():
        field, start = layout.label_field(name)
        labels = [start + layout.spelled(label) for label in column.labels]
        values = [labels[code] for code in column.codes.tolist()]
        add(_listed(LABEL, name), field, column.rows.tolist(), values)
    for name, signal in batch.signals.items():
        for product, value in zip(products, signal.tolist(), strict=True):
            product[layout.signal_field(name)] = value
    return products


def filled_columns(batch: Batch) -> Counter[str]:
    """How many of the batch's products list each column."""
    return Counter(
        {
            _listed(kind, name): len(np.unique(column.rows))
            for kind, columns in ((NUMBER, batch.numbers), (LABEL, batch.labels))
            for name, column in columns.items()
        }
    )


def _listed(kind: str, column: str) -> str:
    return kind + layout.spelled(column)
