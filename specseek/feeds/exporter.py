"""Writes products as JSON Lines, or their offers as a table."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import msgspec

from catalog.products import Detail
from specseek.feeds.exported import COLUMNS, ROW_FIELDS, guarded, in_pieces

MOST_SHEET_ROWS = 1_048_576  # in Excel

Product = dict[str, Any]

_JSON = msgspec.json.Encoder()
# What XML cannot hold as it is, and text that looks like the escape for that.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def products_of(details: Iterable[Detail], source: str | None) -> Iterator[Product]:
    """With `source`, only its products, each with only its offers."""
    for detail in details:
        offers = [
            {name: getattr(offer, name) for name in offer.__struct_fields__ if name != "page_id"}
            for offer in detail.offers
            if source in (None, offer.source)
        ]
        if offers:
            yield msgspec.structs.asdict(detail.card) | {
                "description": detail.description,
                "gtin": detail.gtin,
                "mpn": detail.mpn,
                "rating": detail.rating,
                "specs": {spec.label: spec.value for group in detail.specs for spec in group.specs},
                "offers": offers,
            }


def write_json_lines(products: Iterable[Product], stream: BinaryIO) -> None:
    for product in products:
        stream.write(_JSON.encode(product) + b"\n")


def write_csv(products: Iterable[Product], stream: BinaryIO) -> None:
    # Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    stream.write(codecs.BOM_UTF8)
    # Every text is quoted, or an Excel that splits at semicolons could find a formula inside one.
    writer = csv.writer(codecs.getwriter("utf-8")(stream), quoting=csv.QUOTE_NONNUMERIC)
    stream.write(",".join(COLUMNS).encode() + b"\r\n")
    for cells in _table(products):
        writer.writerow([_csv_cell(cell) for cell in cells])


def write_xlsx(products: Iterable[Product], stream: BinaryIO) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    try:
        sheet, room = _new_sheet(book), MOST_SHEET_ROWS - 1
        for cells in _table(products):
            rows = list(in_pieces(cells))
            if room < len(rows):
                sheet, room = _new_sheet(book), MOST_SHEET_ROWS - 1
            for row in rows:
                sheet.append([_xlsx_cell(cell) for cell in row])
            room -= len(rows)
    finally:
        book.save(stream)  # also what removes the sheets' temporary files


def _new_sheet(book: Any) -> Any:
    sheet = book.create_sheet("offers")
    sheet.freeze_panes = "A2"
    sheet.column_dimensions["C"].width = 60
    sheet.append(COLUMNS)
    return sheet


def _table(products: Iterable[Product]) -> Iterator[list[Any]]:
    for product in products:
        for offer in product["offers"]:
            values = (offer.get(field) for field in ("source", *ROW_FIELDS))
            yield [product["id"], *map(_cell, values)]


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return _JSON.encode(value).decode() if value else None
    return guarded(value) if isinstance(value, str) else value


def _csv_cell(cell: Any) -> Any:
    # With three decimals, 1.255 dinars could be read as a thousand and more.
    is_unclear = isinstance(cell, float) and len(str(cell).partition(".")[2]) == 3
    return Decimal(f"{cell}0") if is_unclear else cell


def _xlsx_cell(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)


WRITERS: dict[str, Callable[[Iterable[Product], BinaryIO], None]] = {
    "jsonl": write_json_lines,
    "csv": write_csv,
    "xlsx": write_xlsx,
}
