"""The shape of our own exports, which `export` writes and `import` recognises."""

import re
from collections.abc import Container, Iterator
from typing import Any

from catalog.rows import Row
from specseek.feeds.records import Record

PRODUCT_COLUMN = "specseek_id"
ROW_FIELDS = Row.__struct_fields__
COLUMNS = (PRODUCT_COLUMN, "source", *ROW_FIELDS)

# Excel's cells hold 32,767 UTF-16 units. The rest of a longer text goes on in rows below.
_PIECE_CHARACTERS = 16_000
_CONTINUED = "continued"
_CUT = "…"

_GUARD = "'"
# What a spreadsheet may take for the start of a formula, and the guard itself.
_RISKY_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n']")


def is_exported(keys: Container[str]) -> bool:
    return PRODUCT_COLUMN in keys


def guarded(text: str) -> str:
    """`text` as a cell that cannot run as a formula. `offers_in` takes the guard off again."""
    return _GUARD + text if _RISKY_START.match(text) else text


def in_pieces(cells: list[Any]) -> Iterator[list[Any]]:
    """A row, followed by as many more as its long cells need."""
    while any(isinstance(cell, str) and len(cell) > _PIECE_CHARACTERS for cell in cells):
        rest: list[Any] = [_CONTINUED, *[None] * (len(cells) - 1)]
        for at, cell in enumerate(cells):
            if isinstance(cell, str) and len(cell) > _PIECE_CHARACTERS:
                cells[at] = cell[:_PIECE_CHARACTERS] + _CUT
                rest[at] = _CUT + cell[_PIECE_CHARACTERS:]
        yield cells
        cells = rest
    yield cells


def rejoined(records: Iterator[Record]) -> Iterator[Record]:
    """Undoes `in_pieces`."""
    held: Record | None = None
    for line, record in records:
        is_piece = isinstance(record, dict) and record.get(PRODUCT_COLUMN) == _CONTINUED
        if is_piece and isinstance(record, dict) and held and isinstance(whole := held[1], dict):
            for key, piece in record.items():
                if isinstance(piece, str) and piece.startswith(_CUT):
                    whole[key] = str(whole.get(key)).removesuffix(_CUT) + piece[1:]
            continue
        if held:
            yield held
        held = line, record
    if held:
        yield held


def offers_in(record: dict[str, Any]) -> Iterator[tuple[str | None, object]]:
    """The source and the loose row of each offer in an exported table's row or a whole product."""
    if is_exported(record):
        row = {
            key: value.removeprefix(_GUARD) if isinstance(value, str) else value
            for key, value in record.items()
            if key != PRODUCT_COLUMN
        }
        source = row.pop("source", None)
        yield str(source) if source else None, row
        return
    product = {key: value for key, value in record.items() if key != "offers"}
    for offer in record["offers"]:
        if not isinstance(offer, dict):
            yield None, offer
        elif isinstance(offer.get("source"), str) and "name" in offer:
            yield offer["source"], {key: offer[key] for key in ROW_FIELDS if key in offer}
        else:
            yield None, product | offer


def holds_offers(record: dict[str, Any]) -> bool:
    return PRODUCT_COLUMN in record or (
        type(record.get("offers")) is list and record["offers"] != []
    )
