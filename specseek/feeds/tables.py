"""What CSV files and worksheets share: finding the header, and making records of the rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from catalog.errors import UserError
from catalog.row_fields import TOTALS, read_heading
from catalog.text import squeeze, tidy
from specseek.feeds.records import Record

MOST_ROWS_ABOVE_HEADER = 50
_LONGEST_TOTAL = 16
_DETAILS_HEADING = re.compile(r"product[ _]detail\b", re.IGNORECASE)
_DETAIL = re.compile("(?:^|,)" + ":".join([r'( ?"[^"]*"|[^:,"]*)'] * 3) + "(?=,|$)")

Cells = Sequence[object]
# A line number, and the cells there or what is wrong with them.
TableRow = tuple[int, Cells | UserError]


class Header(NamedTuple):
    known: int  # how many fields it names
    line: int
    cells: list[str]


def find_header(rows: Iterable[TableRow]) -> Header | None:
    """The row that names the most fields, a name among them. Titles and notes may precede it."""
    best = None
    for line, cells in rows:
        if isinstance(cells, UserError):
            continue
        texts = [tidy(str(cell)) if cell is not None else "" for cell in cells]
        fields = {heading.field for text in texts if (heading := read_heading(text))}
        if "name" in fields and (best is None or len(fields) > best.known):
            best = Header(len(fields), line, texts)
    return best


def no_header() -> UserError:
    return UserError(
        "found no header with a column of product names."
        " Head that column `name`, `title` or `商品名称`"
    )


def records_of(rows: Iterable[TableRow], header: Header) -> Iterator[Record]:
    keys = _keys(header)
    width = len(keys)
    details = [key for key in keys if _DETAILS_HEADING.match(key)]
    named = sum(map(bool, header.cells))
    for line, cells in rows:
        if line <= header.line:
            continue
        if isinstance(cells, UserError):
            yield line, cells
            continue
        first = next((cell for cell in cells if cell not in (None, "")), None)
        if first is None or (first in header.cells and _repeats(cells, header)):
            continue
        if isinstance(first, str) and len(first) <= _LONGEST_TOTAL and _is_total(first, cells):
            continue
        if any(cell not in (None, "") for cell in cells[width:]):
            reason = f"more cells than the {width} headings. Is a separator in a cell not quoted?"
            yield line, UserError(reason)
        elif len(cells) == 1 < named:
            yield line, UserError("one cell only, so it was taken for a note")
        else:
            record = {key: cell for key, cell in zip(keys, cells, strict=False) if key}
            for key in details:
                _unpack_details(record, key)
            yield line, record


def _unpack_details(record: dict[str, Any], key: str) -> None:
    """Google Merchant's specs in one cell: `Power:Watts:900,:Colours:"red, blue"`."""
    text = str(record.get(key) or "")
    has_own = any(not isinstance(record.get(name, {}), dict) for name in ("specs", "spec_sections"))
    if has_own or _DETAIL.sub("", text):
        return  # something else, which stays a spec as it is
    record.pop(key, None)
    for found in _DETAIL.finditer(text):
        section, label, value = (part.strip(' "') for part in found.groups())
        record.setdefault("specs", {})[label] = value
        if section:
            record.setdefault("spec_sections", {})[label] = section


def _keys(header: Header) -> list[str]:
    """Each column's key: empty if it has no heading, and numbered if its heading repeats."""
    seen: Counter[str] = Counter()
    keys = []
    for text in header.cells:
        seen[text.casefold()] += 1
        repeat = seen[text.casefold()]
        heading = read_heading(text)
        if repeat > 1 and heading and heading.field not in ("ignored", "image"):
            raise UserError(f"line {header.line}: two columns are headed {text!r}. Rename one")
        keys.append(f"{text} ({repeat})" if text and repeat > 1 else text)
    return keys


def _repeats(cells: Cells, header: Header) -> bool:
    return [tidy(str(cell)) for cell in cells if cell] == [text for text in header.cells if text]


def _is_total(first: str, cells: Cells) -> bool:
    """A row such as `Total, 3, 120.50`. One with other words in it may be about the brand Total."""
    if squeeze(first) not in TOTALS:
        return False
    others = (str(cell) for cell in cells if cell not in (None, "", first))
    return all(any(map(str.isdigit, text)) and len(text) <= _LONGEST_TOTAL for text in others)
