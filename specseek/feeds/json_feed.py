"""JSON Lines, and JSON arrays read one item at a time."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import TextIO

import msgspec

from catalog.errors import UserError
from specseek.feeds.records import (
    MOST_RECORD_CHARACTERS,
    Record,
    encoding_fault,
    lines_of,
    too_long,
)

_CHUNK = 1 << 18
_LINE = msgspec.json.Decoder(float_hook=Decimal)
_ITEM = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# A bare array, or the one in `{"count": 2, "products": [...]}`.
_ARRAY_START = re.compile(
    r'\s*(?:\{(?:(?!"(?:name|title)"\s*:)[^\[\n]|\n(?!\{))*?'
    r'"(?:products|items|data|rows|records|results|list|goods|商品)"\s*:\s*)?\[(?=\s*[{\]])',
    re.IGNORECASE,
)
_OBJECT_LINE = re.compile(r"(?:\A\s*|[\r\n])\{.*\}[ \t]*(?:[\r\n]|\Z)")


def read_json(text: TextIO, head: str) -> Iterator[Record]:
    if array := _ARRAY_START.match(head):
        return _read_items(text, array.end(), is_array=True)
    if _OBJECT_LINE.search(head) or "\n" not in head.strip():
        return _read_lines(text)
    return _read_items(text, 0, is_array=False)


def _read_lines(text: TextIO) -> Iterator[Record]:
    for number, line in enumerate(lines_of(text), 1):
        try:
            yield number, _LINE.decode(line)
        except (ValueError, ArithmeticError, RecursionError):
            # Files that were joined end to end have byte-order marks inside.
            if line := line.strip().lstrip("\ufeff").removesuffix(","):
                yield number, encoding_fault(line, text.encoding) or _leniently(line)


def _leniently(line: str) -> object:
    """Allows what Python and pandas write, such as NaN."""
    try:
        return _ITEM.decode(line)
    except (ValueError, ArithmeticError, RecursionError) as error:
        return _fault(error)


def _read_items(text: TextIO, skipped: int, *, is_array: bool) -> Iterator[Record]:
    """The items of an array, or objects that follow one another."""
    line = 1 + text.read(skipped).count("\n")
    buffer, at = "", 0
    while True:
        gap = _BETWEEN_ITEMS.match(buffer, at)
        assert gap is not None
        line, at = line + gap[0].count("\n"), gap.end()
        if is_array and buffer.startswith("]", at):
            if re.match(r"\s*[\[{]", buffer[at + 1 :]):
                raise UserError(f"more JSON follows the array that ends at line {line}")
            return
        try:
            item, end = _ITEM.raw_decode(buffer, at)
        except (ValueError, ArithmeticError, RecursionError) as error:
            rest = buffer[at:]
            if len(rest) < MOST_RECORD_CHARACTERS and (more := text.read(max(_CHUNK, len(rest)))):
                buffer, at = rest + more, 0
                continue
            if not rest and not is_array:
                return
            if not rest:
                raise UserError("the file ends before its array does") from None
            is_cut = len(rest) >= MOST_RECORD_CHARACTERS and "\n" not in rest
            line += buffer.count("\n", at, getattr(error, "pos", at))
            raise UserError(f"line {line}: {too_long() if is_cut else _fault(error)}") from error
        yield line, encoding_fault(buffer[at:end], text.encoding) or item
        line, at = line + buffer.count("\n", at, end), end


def _fault(error: Exception) -> UserError:
    reason = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too large"
    return UserError(f"not valid JSON: {reason.removesuffix(' at').lower()}")
