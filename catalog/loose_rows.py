"""Turns a record as a feed or an API client words it into a checked `Row`."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec

from catalog.currencies import currency_of
from catalog.errors import UserError
from catalog.prices import MAX_DIGITS, MAX_TEXT, Price, parse_machine_price
from catalog.row_fields import (
    AVAILABILITY,
    NO_PRICE,
    PRICE_FIELDS,
    SPREADSHEET_ERRORS,
    Heading,
    read_heading,
)
from catalog.rows import Attributes, Availability, Row
from catalog.store.cleaning import check_row, web_address
from catalog.text import fold, squeeze

DecimalMark = Literal[".", ","]

_PLAIN_TEXT = frozenset({"name", "url", "brand", "category", "description", "image"})
_IDENTIFIERS = frozenset({"sku", "gtin", "mpn"})
_GTIN_LENGTHS = (8, 12, 13, 14)
_BEST_RATING = 5
_MOST_NESTING = 8
_SHOWN_CHARACTERS = 60
_ROUNDED = "a spreadsheet has rounded the {field} to {value}. Format that column as text"
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+")
# In `1.299` and `1,299` the mark may group thousands or start the decimals.
_UNCLEAR_MARK = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,]| ?[万萬千])")
_CLEAR_MARK = re.compile(r"\d([.,])\d{1,2}(?![\d.,])")
_WITH_EXPONENT = re.compile(r"[0-9]+(?:[.,][0-9]+)?[eE][+-]?[0-9]{1,3}")
_BARE_NUMBER = re.compile(r"[\d\s.,']+")
_SPECS = dict[str, str]


class Conventions(NamedTuple):
    """What holds for a whole feed."""

    currency: str | None = None  # of prices that state none
    decimal_mark: DecimalMark | None = None


def conventions_from(currency: str | None, decimal: str | None) -> Conventions:
    """From the operator's words: a currency's code or sign, and `point` or `comma`."""
    marks: dict[str | None, DecimalMark] = {"point": ".", "comma": ","}
    return Conventions(_currency(currency or ""), marks.get(decimal))


def row_from(
    record: object,
    conventions: Conventions = Conventions(),  # noqa: B008 - immutable
    note: Callable[[str], object] = lambda _: None,
) -> Row:
    """Raises `UserError`, naming the cause, for a record that cannot be stored.

    `note` is told of each value that was left out of a row that can.
    """
    if not isinstance(record, dict):
        raise UserError("not an object with fields")
    fields: dict[str, Any] = {}
    prices: dict[str, tuple[Any, str]] = {}
    extra: dict[str, Any] = {}
    for (key, value), heading in zip(record.items(), _layout(tuple(record)), strict=True):
        if value is None or value == "":
            continue
        if type(value) is str and value in SPREADSHEET_ERRORS:
            if heading and heading.field in ("name", "sku"):
                raise UserError(f"the {heading.field} is {value}, a spreadsheet's error")
            note(f"kept without {_shown(key)}, which is {value}, a spreadsheet's error")
        elif heading is None:
            extra[key] = value
        elif (field := heading.field) in _PLAIN_TEXT:
            fields[field] = value if type(value) is str else _text_of(field, value)
        elif field == "gtin" and _is_rounded(value):
            note(f"kept without its gtin: {_ROUNDED.format(field=field, value=value)}")
        elif field in _IDENTIFIERS:
            fields[field] = _identifier(field, value)
        elif field in PRICE_FIELDS:
            prices[field] = value, heading.unit
        elif field in _READERS:
            if (read := _READERS[field](value)) is None:
                extra[key] = value
            else:
                fields[field] = read
    if "name" not in fields:
        raise UserError("no name")
    if not fields.pop("sale_period", True):
        prices.pop("sale_price", None)
    if prices:
        _read_prices(prices, fields, conventions, note)
    if extra:
        fields["specs"] = _as_specs(extra) | fields.get("specs", {})
    row = Row(**fields)
    check_row(row)
    if row.url and not web_address(row.url):
        note(f"kept without its link: {_shown(row.url)} is no http or https address")
    return row


def decimal_mark_of(records: Iterable[object]) -> DecimalMark | None:
    """The mark that the clear prices among these agree on, such as `19,99`."""
    marks = {
        found[1]
        for record in records
        if isinstance(record, dict)
        for value, heading in zip(record.values(), _layout(tuple(record)), strict=True)
        if heading and heading.field in PRICE_FIELDS and isinstance(value, str)
        if (found := _CLEAR_MARK.search(value))
    }
    return "." if marks == {"."} else "," if marks == {","} else None


def identity_of(record: Mapping[str, Any]) -> set[str]:
    """The SKU, URL and name of a record that may be bad, by which its stored offer is known."""
    return {
        " ".join(str(value).split())
        for value, heading in zip(record.values(), _layout(tuple(record)), strict=True)
        if heading and heading.field in ("sku", "url", "name") and value not in (None, "")
    }


@lru_cache(maxsize=1024)
def _layout(keys: tuple[str, ...]) -> list[Heading | None]:
    """The heading of each key. Of several for one field the best stays, and the rest are specs."""
    headings = [read_heading(key) for key in keys]
    best: dict[str, int] = {}
    for at, heading in sorted(enumerate(headings), key=lambda pair: pair[1] or ()):
        if heading:
            best.setdefault(heading.field, at)
    return [
        heading if heading and (best[heading.field] == at or heading.field == "ignored") else None
        for at, heading in enumerate(headings)
    ]


def _read_prices(
    written: dict[str, tuple[Any, str]],
    fields: dict[str, Any],
    conventions: Conventions,
    note: Callable[[str], object],
) -> None:
    currency = fields.get("currency") or conventions.currency
    prices = {}
    for field, (value, unit) in written.items():
        if price := _price(value, unit, currency, conventions.decimal_mark):
            prices[field] = price
        elif not isinstance(value, str) or any(map(str.isdigit, value)):
            raise UserError(f"{_shown(value)} is not a price")
        elif squeeze(value) not in NO_PRICE:  # shops have endless ways to say "ask us"
            note(f"kept without its {field}: {_shown(value)} is no amount")
    for price in prices.values():
        if not price.amount.is_finite() or price.amount < 0:
            raise UserError(f"{_shown(price.amount)} is not a price")
    sale = prices.pop("sale_price", None)
    if sale and (sale.amount or "price" not in prices):  # shops write 0 for "no sale"
        if "price" in prices and prices["price"].amount > sale.amount:
            prices.setdefault("list_price", prices["price"])
        prices["price"] = sale
    for field, price in prices.items():
        fields[field] = price.amount
        if price.currency and fields.setdefault("currency", price.currency) != price.currency:
            raise UserError(f"the {field} is in {price.currency}, not in {fields['currency']}")


def _price(value: Any, unit: str, currency: str | None, mark: DecimalMark | None) -> Price | None:
    if isinstance(value, dict):
        currency = _currency(value.get("currency") or "") or currency
        value = value.get("value", value.get("amount"))
    if isinstance(value, str):
        return _written_price(value[:MAX_TEXT].strip(), unit, currency, mark)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    return _in_unit(Price(Decimal(str(value)), currency), unit)


@lru_cache(maxsize=8192)
def _written_price(
    text: str, unit: str, currency: str | None, mark: DecimalMark | None
) -> Price | None:
    if _WITH_EXPONENT.fullmatch(text):
        return _price(Decimal(text.replace(",", ".")), unit, currency, mark)
    price = parse_machine_price(_with_clear_mark(text, mark), currency_hint=currency)
    return _in_unit(price, unit) if price and _BARE_NUMBER.fullmatch(text) else price


def _in_unit(price: Price, unit: str) -> Price:
    """A bare number under a heading such as `Price (USD)` or `价格(万元)`."""
    one = _written_price(f"1 {unit}", "", price.currency, None) if unit else None
    is_sane = price.amount.is_finite() and price.amount.adjusted() < MAX_DIGITS
    return Price(price.amount * one.amount, one.currency) if one and is_sane else price


def _with_clear_mark(text: str, mark: DecimalMark | None) -> str:
    unclear = _UNCLEAR_MARK.search(text)
    if unclear is None:
        return text
    if mark is None:
        if unclear[1] == "." and unclear[0] == text:
            raise UserError(
                f"the price {text} may mean {text.replace('.', '')} or about {float(text):.2f}."
                " Say which with --decimal comma or --decimal point"
            )
        return text
    clear = f"{unclear[0]}0" if unclear[1] == mark else unclear[0].replace(unclear[1], "")
    return text.replace(unclear[0], clear, 1)


def _text_of(field: str, value: Any) -> str:
    if isinstance(value, dict):
        value = value.get("url" if field in ("image", "url") else "name", value)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return {"category": " > ", "description": " "}.get(field, "").join(
            value if field in ("category", "description") else value[:1]
        )
    if isinstance(value, bool | list | dict):
        raise UserError(f"the {field} is not text")
    return str(value)


def _is_rounded(value: Any) -> bool:
    if type(value) is not str or "E+" not in value:
        return False
    return _ROUNDED_BY_SPREADSHEET.fullmatch(value.strip()) is not None


def _identifier(field: str, value: Any) -> str:
    if type(value) is str:
        if _is_rounded(value):
            raise UserError(_ROUNDED.format(field=field, value=value))
        return value
    text = _text_of(field, value).removesuffix(".0")
    if field == "gtin":  # stored as a number, it has lost its leading zeros
        return text.zfill(min((n for n in _GTIN_LENGTHS if n >= len(text)), default=0))
    return text


def _currency(value: Any) -> str | None:
    code = currency_of(str(value)) or currency_of(fold(str(value)).strip(". "))
    if code is None and str(value).strip():
        raise UserError(f"{_shown(value)} is not a currency. Give a code such as CNY or USD")
    return code


def _availability(value: Any) -> Availability | None:
    return None if isinstance(value, list | dict) else _availability_in(str(value))


@lru_cache(maxsize=1024)
def _availability_in(text: str) -> Availability | None:
    if count := re.fullmatch(r"\s*(-?\d[\d.,]*)\+?\s*[件台个]?\s*", text):
        is_any = count[1][0] != "-" and count[1].strip("0.,")
        return "in_stock" if is_any else "out_of_stock"
    return AVAILABILITY.get(squeeze(text.rpartition("schema.org/")[2]))


def _rating(value: Any) -> float | None:
    number = re.fullmatch(r"(\d(?:[.,]\d+)?)(?: ?/ ?5)?", str(value).strip())
    rating = float(number[1].replace(",", ".")) if number else None
    return rating if rating is not None and rating <= _BEST_RATING else None


def _is_current(period: Any) -> bool:
    try:
        start, end = (datetime.fromisoformat(part.strip()) for part in str(period).split("/"))
        return start.astimezone(UTC) <= datetime.now(UTC) <= end.astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(f"{_shown(period)} is not a period like 2026-11-01/2026-11-12") from None


def _decoded(value: Any) -> Any:
    """A table's cell can hold a mapping only as JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def _specs(value: Any) -> dict[str, str] | None:
    value = _decoded(value)
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = {str(item.get("name") or item.get("label")): item.get("value") for item in value}
    if not isinstance(value, dict):
        return None
    try:
        return msgspec.convert(value, _SPECS)
    except msgspec.ValidationError:
        return _as_specs(value)


def _as_specs(values: dict[str, Any], depth: int = 0) -> dict[str, str]:
    if depth > _MOST_NESTING:
        raise UserError(f"specs are nested more than {_MOST_NESTING} deep")
    specs: dict[str, str] = {}
    for label, value in values.items():
        if isinstance(value, dict):
            inner = _as_specs(value, depth + 1)
            specs |= {f"{label} {name}": text for name, text in inner.items()}
        elif isinstance(value, list):
            items = _as_specs({str(at): item for at, item in enumerate(value)}, depth + 1)
            specs[label] = ", ".join(items.values())
        elif isinstance(value, bool):
            specs[label] = "Yes" if value else "No"
        elif value is not None:
            specs[label] = str(value)
    return specs


def _attributes(value: Any) -> Attributes | None:
    try:
        # Through JSON, which makes floats of the decimals that prices need.
        encoded = msgspec.json.Encoder(decimal_format="number").encode(_decoded(value))
        return msgspec.json.decode(encoded, type=Attributes)
    except (ValueError, RecursionError):
        return None


def _shown(value: object) -> str:
    return repr(str(value)[:_SHOWN_CHARACTERS])


# Each gives None for a value that is not of its field, which is then kept as a spec.
_READERS: dict[str, Any] = {
    "currency": _currency,
    "availability": _availability,
    "rating": _rating,
    "sale_period": _is_current,
    "specs": _specs,
    "spec_sections": _specs,
    "attributes": _attributes,
}
