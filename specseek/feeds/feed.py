"""Opens a feed, whose format is told from its content and not from its name."""

import codecs
import gzip
import io
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from catalog.errors import UserError
from specseek.feeds.records import Record

_HEAD_BYTES = 1 << 20
_TABLE_ENCODINGS = ["utf_8", "gb18030", "cp1252"]
_JSON = re.compile(r'\s*(?:\{\s*["\'}]|\[\s*[{\]])')
_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass
class Feed:
    file: BinaryIO  # seekable
    name: str
    encoding: str | None = None
    sheet: str | None = None
    guessed_encoding: str | None = None  # set by reading, if it is a legacy one

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise UserError(f"{self.encoding!r} is not an encoding. Try utf-8 or gbk.") from None

    def records(self) -> Iterator[Record]:
        """From the start. Raises `UserError` at a fault that nothing can be read past."""
        try:
            self.file.seek(0)
            is_gzipped = self.file.read(len(_GZIP)) == _GZIP
            self.file.seek(0)
            unpacked = cast(BinaryIO, gzip.GzipFile(fileobj=self.file)) if is_gzipped else self.file
            yield from self._read(unpacked)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise UserError(f"the file is damaged or cut short: {error}") from error
        except UnicodeError as error:
            raise UserError(f"the text is damaged, or --encoding is wrong: {error}") from error

    def _read(self, stream: BinaryIO) -> Iterator[Record]:
        sample = stream.read(_HEAD_BYTES)
        stream.seek(0)
        if sample.startswith(_OLD_EXCEL):
            raise UserError("an old or password-protected Excel file. Save it as xlsx or CSV")
        if sample.startswith(_ZIP):
            from specseek.feeds.xlsx_feed import read_xlsx

            yield from read_xlsx(stream, self.sheet)
            return
        encoding = self.encoding or json.detect_encoding(sample)
        head = sample.decode(encoding, "replace").lstrip("\ufeff")
        if not head.strip():
            raise UserError("the file is empty")
        if head.lstrip().startswith("<"):
            from specseek.feeds.xml_feed import read_xml

            stream.seek(len(sample) - len(sample.lstrip()))
            yield from read_xml(stream, self.encoding)
        elif _JSON.match(head) or re.search(r"\.(nd)?jsonl?(\.gz)?$", self.name.lower()):
            from specseek.feeds.json_feed import read_json

            yield from _as_text(read_json, stream, sample, encoding)
        else:
            from specseek.feeds.csv_feed import read_csv

            if self.encoding is None and encoding == "utf-8":
                encoding = self._table_encoding(sample)
            yield from _as_text(read_csv, stream, sample, encoding)

    def _table_encoding(self, sample: bytes) -> str:
        from charset_normalizer import from_bytes

        whole_lines = sample if len(sample) < _HEAD_BYTES else sample.rpartition(b"\n")[0]
        best = from_bytes(whole_lines, cp_isolation=_TABLE_ENCODINGS, threshold=1).best()
        if best and best.encoding != "utf_8":
            self.guessed_encoding = best.encoding
        return self.guessed_encoding or "utf-8"


@contextmanager
def seekable(file: BinaryIO, scratch: Path) -> Iterator[BinaryIO]:
    """The file itself, or a copy on disk of what a pipe brings."""
    if file.seekable():
        yield file
        return
    with tempfile.TemporaryFile(dir=scratch) as copy:
        shutil.copyfileobj(file, copy)
        yield copy


def _as_text(
    read: Callable[[TextIO, str], Iterator[Record]], stream: BinaryIO, sample: bytes, encoding: str
) -> Iterator[Record]:
    encoding = codecs.lookup(encoding).name
    if sample.startswith(codecs.BOM_UTF8):
        encoding = "utf-8-sig"
    text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
    try:
        yield from read(text, sample.decode(encoding, "replace"))
    finally:
        if not stream.closed:
            text.detach()  # or it would close the file, which may be read again
