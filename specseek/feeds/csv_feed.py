"""Tables as text, with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from catalog.errors import UserError
from specseek.feeds.records import Record, encoding_fault, lines_of
from specseek.feeds.tables import (
    MOST_ROWS_ABOVE_HEADER,
    TableRow,
    find_header,
    no_header,
    records_of,
)

MOST_CELL_CHARACTERS = 2_000_000
_SEPARATORS = ",;\t|，；"
# How a CSV file makes Excel keep leading zeros.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def read_csv(text: TextIO, head: str) -> Iterator[Record]:
    csv.field_size_limit(MOST_CELL_CHARACTERS)
    readings = [
        (header, separator)
        for separator in _SEPARATORS
        if (header := find_header(_top_rows(head, separator)))
    ]
    if not readings:
        raise no_header()
    header, separator = max(readings, key=lambda pair: (pair[0].known, len(pair[0].cells)))
    return records_of(_rows(lines_of(text), separator, text.encoding), header)


def _top_rows(head: str, separator: str) -> Iterator[TableRow]:
    rows = _rows(io.StringIO(head, newline=""), separator, "")
    return islice(rows, MOST_ROWS_ABOVE_HEADER + 1)


def _rows(lines: Iterator[str], separator: str, encoding: str) -> Iterator[TableRow]:
    """A stray quote costs only its own line: the lines that it swallowed are read again."""
    taken: list[str] = []
    again: deque[str] = deque()

    def take() -> str:
        taken.append(again.popleft() if again else next(lines))
        return taken[-1]

    def new_reader() -> Iterator[list[str]]:
        return csv.reader(iter(take, ""), delimiter=separator, strict=True, skipinitialspace=True)

    reader, number = new_reader(), 1
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = new_reader()
            yield (
                number,
                encoding_fault(taken[0], encoding) or _with_loose_quotes(taken[0], separator),
            )
        else:
            yield number, encoding_fault("".join(taken), encoding) or list(map(_cell, cells))
        number += len(taken)
        taken.clear()


def _with_loose_quotes(line: str, separator: str) -> list[str] | UserError:
    if separator == "\t":  # tab-separated feeds are often written with no quoting at all
        return [_cell(cell) for cell in line.split(separator)]
    unpadded = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', line)
    try:
        cells = next(
            csv.reader([unpadded], delimiter=separator, strict=True, skipinitialspace=True)
        )
    except csv.Error:
        return UserError("a quote is not closed, or one inside a cell is not doubled")
    return list(map(_cell, cells))


def _cell(text: str) -> str:
    text = text.strip()
    return wrapped[1] if text[:1] == "=" and (wrapped := _TEXT_FORMULA.fullmatch(text)) else text
