"""Excel workbooks, read a row at a time."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.escape import unescape

from catalog.currencies import currency_of
from catalog.errors import UserError
from specseek.feeds.exported import is_exported, rejoined
from specseek.feeds.records import Record
from specseek.feeds.tables import (
    MOST_ROWS_ABOVE_HEADER,
    TableRow,
    find_header,
    no_header,
    records_of,
)

MOST_UNPACKED_BYTES = 8_000_000_000
# These are held in memory; the sheets are not.
MOST_SHARED_BYTES = 500_000_000
_EXACT_DIGITS = 15  # what Excel keeps of a number
# What zipfile, the XML parser and openpyxl raise for a file that is not what it should be.
_DAMAGE = (LookupError, ValueError, TypeError, OSError, SyntaxError, RuntimeError)
_PADDED = re.compile("0{2,}")
_CURRENCY_IN_FORMAT = re.compile(r'\[\$([^\]-]+)|"([^"]+)"|([$€£¥￥])')


def read_xlsx(stream: BinaryIO, sheet_name: str | None) -> Iterator[Record]:
    # openpyxl warns of each feature that it skips, none of which holds data.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        _check_size(stream)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    except _DAMAGE as error:
        raise UserError(
            "a ZIP archive, but no readable workbook. Unpack it, or save as xlsx"
        ) from error
    with closing(book):
        if sheet_name is not None and sheet_name not in book.sheetnames:
            raise UserError(f"no sheet is named {sheet_name!r}. It has {book.sheetnames}")
        found = [
            (sheet, header)
            for sheet in book.worksheets
            if (sheet.title == sheet_name if sheet_name else sheet.sheet_state == "visible")
            if (header := find_header(islice(_rows(sheet), MOST_ROWS_ABOVE_HEADER + 1)))
        ]
        if not found:
            raise no_header()
        # A sheet of notes can have a cell that reads `Name`.
        found = [pair for pair in found if pair[1].known > 1] or found
        if len(found) > 1 and not all(is_exported(header.cells) for _, header in found):
            names = [sheet.title for sheet, _ in found]
            raise UserError(f"the sheets {names} all hold products. Choose one with --sheet")
        for sheet, header in found:
            records = records_of(_rows(sheet, len(header.cells)), header)
            yield from rejoined(records) if is_exported(header.cells) else records


def _check_size(stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    shared = sum(
        part.file_size for part in parts if not re.search("/(worksheets|media)/", part.filename)
    )
    if shared > MOST_SHARED_BYTES or sum(part.file_size for part in parts) > MOST_UNPACKED_BYTES:
        raise UserError("the workbook is too large to read safely. Save it as CSV")


def _rows(sheet: Any, width: int | None = None) -> Iterator[TableRow]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    try:
        for number, cells in enumerate(sheet.iter_rows(max_col=width), 1):
            yield number, [_value(cell) for cell in cells]
    except _DAMAGE as error:
        raise UserError(f"the sheet {sheet.title!r} is damaged: {error}") from error


def _value(cell: Any) -> object:
    """A cell as its reader sees it, except that a plain number stays a number."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return unescape(value).strip()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, int | float):
        return str(value)
    number = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    style = cell.number_format or ""
    if number.adjusted() >= _EXACT_DIGITS:
        return f"{number:.{_EXACT_DIGITS - 1}E}"
    if _PADDED.fullmatch(style):
        return f"{number:f}".zfill(len(style))
    if style.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    for groups in _CURRENCY_IN_FORMAT.findall(style):
        if currency_of(sign := "".join(groups).strip()):
            return f"{sign} {number:.2f}" if number == round(number, 2) else f"{sign} {number:.4f}"
    return number
