"""The array codec, as Whoosh sees it: `whoosh.index.open_dir` and its searcher work through this.

The index has one indexed field, `text`, with positions. A posting's weight is its impact. Each
document's stored fields are its `id`, `family`, `numbers` and `labels`. Writing goes through
`WhooshEngine`, an array at a time, and not through Whoosh's writer.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import fields, formats
from whoosh.codec import base
from whoosh.matching import ListMatcher
from whoosh.reading import TermInfo, TermNotFound

from indexer.arrays import Array, Mask
from indexer.batch import FIELD_GAP, IMPACT_SCALE
from indexer.whoosh_engine.segment import Segment

INDEX_NAME = "MAIN"
TEXT = "text"
# Whoosh knows no fields within a field, so it is told that they lie this far apart.
FIELD_DISTANCE = 10_000

_Term = tuple[str, bytes]


def make_schema() -> Any:
    stored = {name: fields.STORED() for name in ("id", "family", "numbers", "labels")}
    return fields.Schema(**{TEXT: fields.FieldType(formats.Positions(), analyzer=None)}, **stored)


class ArraySegment(base.Segment):
    """A segment's entry in the table of contents, which Whoosh pickles."""

    def __init__(self, size: int) -> None:
        super().__init__(INDEX_NAME)
        self.size = size
        self.file_bytes = 0
        self.checksum = 0
        self._live_bits: bytes | None = None

    @property
    def filename(self) -> str:
        return str(self.make_filename(".arrays"))

    def live(self) -> Mask | None:
        """By row. None if nothing is deleted."""
        if self._live_bits is None:
            return None
        return np.unpackbits(np.frombuffer(self._live_bits, np.uint8), count=self.size).view(bool)

    def delete_rows(self, rows: Array) -> None:
        if len(rows):
            live = self.live()
            live = np.ones(self.size, np.bool_) if live is None else live
            live[rows] = False
            self._live_bits = np.packbits(live).tobytes()

    def codec(self) -> "ArrayCodec":
        return ArrayCodec()

    def should_assemble(self) -> bool:
        return False

    def doc_count_all(self) -> int:
        return self.size

    def deleted_count(self) -> int:
        bits = self._live_bits
        return 0 if bits is None else self.size - int.from_bytes(bits).bit_count()

    def deleted_docs(self) -> list[int]:
        live = self.live()
        return [] if live is None else list((~live).nonzero()[0].tolist())

    def is_deleted(self, docnum: int) -> bool:
        bits = self._live_bits
        return bits is not None and not bits[docnum >> 3] & (128 >> (docnum & 7))


class ArrayCodec(base.Codec):
    length_stats = False  # lengths are already in the impacts

    def terms_reader(self, storage: Any, segment: ArraySegment) -> "_TermsReader":
        return _TermsReader(Segment(Path(storage.folder, segment.filename)))

    def per_document_reader(self, storage: Any, segment: ArraySegment) -> "_DocumentReader":
        return _DocumentReader(Segment(Path(storage.folder, segment.filename)), segment)


def _postings(segment: Segment, ordinal: int) -> tuple[list[int], list[float]]:
    rows, impacts = segment.postings(ordinal, ordinal + 1)
    return rows.tolist(), (impacts / IMPACT_SCALE).tolist()


class _Matcher(ListMatcher):
    def __init__(self, segment: Segment, ordinal: int, **options: Any) -> None:
        super().__init__(*_postings(segment, ordinal), **options)
        self._segment, self._ordinal = segment, ordinal

    def copy(self) -> "_Matcher":
        twin = object.__new__(_Matcher)
        twin.__dict__ = self.__dict__.copy()
        return twin

    def value_as(self, astype: str) -> list[int]:
        start, end = self._segment.sequence_starts[self.id() : self.id() + 2]
        text = self._segment.sequence[start:end]
        places = np.arange(len(text)) + FIELD_DISTANCE * (text == FIELD_GAP).cumsum()
        return list(places[text == self._ordinal].tolist())


class _TermsReader(base.TermsReader):
    def __init__(self, segment: Segment) -> None:
        self._segment = segment

    def _ordinal(self, fieldname: str, text: bytes) -> int:
        ordinal = self._segment.dictionary.ordinal(text)
        if ordinal is None or fieldname != TEXT:
            raise TermNotFound(f"{fieldname}:{text!r}")
        return ordinal

    @cached_property
    def _sorted_terms(self) -> list[bytes]:
        dictionary = self._segment.dictionary
        return sorted(dictionary.terms(np.arange(len(dictionary.hashes))))

    def __contains__(self, term: _Term) -> bool:
        return term[0] == TEXT and self._segment.dictionary.ordinal(term[1]) is not None

    def indexed_field_names(self) -> list[str]:
        return [TEXT]

    def terms(self) -> Iterator[_Term]:
        return self.terms_from(TEXT, b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[_Term]:
        return ((TEXT, text) for text in self._sorted_terms if (TEXT, text) >= (fieldname, prefix))

    def items(self) -> Iterator[tuple[_Term, Any]]:
        return self.items_from(TEXT, b"")

    def items_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[_Term, Any]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def term_info(self, fieldname: str, text: bytes) -> Any:
        rows, weights = _postings(self._segment, self._ordinal(fieldname, text))
        return TermInfo(sum(weights), len(rows), 1, 1, max(weights), rows[0], rows[-1])

    def frequency(self, fieldname: str, text: bytes) -> float:
        return self.term_info(fieldname, text).weight() if (fieldname, text) in self else 0.0

    def doc_frequency(self, fieldname: str, text: bytes) -> int:
        return self.term_info(fieldname, text).doc_frequency() if (fieldname, text) in self else 0

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> _Matcher:
        return _Matcher(
            self._segment,
            self._ordinal(fieldname, text),
            format=format_,
            scorer=scorer,
            term=(fieldname, text),
            terminfo=self.term_info(fieldname, text),
        )


class _DocumentReader(base.PerDocumentReader):
    def __init__(self, segment: Segment, entry: ArraySegment) -> None:
        self._segment = segment
        self.doc_count, self.doc_count_all = entry.doc_count, entry.doc_count_all
        self.has_deletions, self.is_deleted = entry.has_deletions, entry.is_deleted
        self.deleted_docs = entry.deleted_docs

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return 1

    def field_length(self, fieldname: str) -> int:
        return self._segment.size

    def min_field_length(self, fieldname: str) -> int:
        return 1

    def max_field_length(self, fieldname: str) -> int:
        return 1

    def stored_fields(self, docnum: int) -> dict[str, Any]:
        segment = self._segment
        stored: dict[str, Any] = {"numbers": {}, "labels": {}}
        for kind, name in segment.layouts:
            column = segment.columns[kind, name]
            codes = column.codes_of(docnum)
            if codes and kind == "label":
                stored["labels"][name] = [column.labels[code - 1] for code in codes]
            elif codes:
                stored["numbers"][name] = [float(column.values[code - 1]) for code in codes]
        return stored | {"id": int(segment.ids[docnum]), "family": int(segment.families[docnum])}
