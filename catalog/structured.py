"""Reads the operator's TOML files into typed structs, naming the file and key of a mistake."""

import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from catalog.errors import UserError

T = TypeVar("T")
_SPELLINGS = {
    "bool": "Write true or false, without quotes.",
    "str": "Put the text in quotes.",
    "int": "Write a whole number.",
    "float": "Write a number, without a unit.",
    "array": 'Write a list in brackets, such as ["a", "b"].',
    "object": "Write it as a table: under a [heading] of its own, or as { key = value }.",
}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{origin}: not valid TOML: {error}") from error


def convert(data: object, kind: type[T], origin: str) -> T:
    """`data` as a `kind`, whose structs should forbid unknown fields."""
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`")
        message = re.sub(r"Expected `str` matching regex .*(?= - at `)", "Wrong form", message)
        hint = _hint(message, msgspec.inspect.type_info(kind))
        raise UserError(f"{origin}: {message}{'. ' if hint else ''}{hint}") from error


def _hint(message: str, root: object) -> str:
    """What to write instead, from the decoder's message and the type that it was reading."""
    place = re.search(r" - at `(.*)`$", message)
    there = list(_within(root))
    for key in re.findall(r"[A-Za-z_]\w*", place[1]) if place else ():
        inner = [field.type for field in _fields(there) if field.encode_name == key]
        there = [each for info in inner for each in _within(info)]
    if unknown := re.search(r"unknown field `(.*?)`", message):
        return _closest(unknown[1], [field.encode_name for field in _fields(there)])
    if invalid := re.search(r"Invalid enum value '(.*)'", message):
        values = [str(value) for info in there for value in getattr(info, "values", ())]
        return _closest(invalid[1], values)
    if missing := re.search(r"missing required field `(.*?)`", message):
        return f"Add `{missing[1]} = ...`."
    expected = re.match(r"Expected `(\w+)[^`]*`, got", message)
    return _SPELLINGS.get(expected[1], "") if expected else ""


def _closest(written: str, known: list[str]) -> str:
    if close := get_close_matches(written, known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Use one of: {', '.join(known)}." if known else ""


def _fields(types: list[object]) -> list[msgspec.inspect.Field]:
    return [field for info in types for field in getattr(info, "fields", ())]


def _within(info: object) -> Iterator[object]:
    """A type, and those that it is a list, mapping or union of."""
    yield info
    for link in ("type", "item_type", "value_type"):
        if inner := getattr(info, link, None):
            yield from _within(inner)
    for member in getattr(info, "types", ()):
        yield from _within(member)
