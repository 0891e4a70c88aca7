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
        if unknown := re.search(r"unknown field `(.*?)`", message):
            known = list(_keys(msgspec.inspect.type_info(kind)))
            if close := get_close_matches(unknown[1], known, n=1):
                message += f". Did you mean `{close[0]}`?"
        raise UserError(f"{origin}: {message}") from error


def _keys(info: object) -> Iterator[str]:
    for field in getattr(info, "fields", ()):
        yield field.encode_name
        yield from _keys(field.type)
    for link in ("type", "item_type", "value_type"):
        if inner := getattr(info, link, None):
            yield from _keys(inner)
    for member in getattr(info, "types", ()):
        yield from _keys(member)
