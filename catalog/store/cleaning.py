"""Checks a row against the limits, and puts its fields in their stored form."""

import re
from decimal import Decimal

import msgspec

from catalog.attributes import clean_spec
from catalog.errors import UserError
from catalog.rows import Row
from catalog.text import fold, tidy
from catalog.verticals import Verticals

MOST_NAME_CHARACTERS = 2000
MOST_FIELD_CHARACTERS = 1000
MOST_URL_CHARACTERS = 8000
MOST_SPECS = 5000
MOST_ROW_BYTES = 2_000_000
HIGHEST_PRICE = Decimal(10**12)

_WEB_ADDRESS = re.compile(r"https?://[^\s/?#\\]", re.IGNORECASE)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_GTIN_SEPARATORS = re.compile(r"[\s-]")
_CURRENCY = re.compile("[A-Z]{3}")
# What templates and spreadsheets print where there is no value.
_PLACEHOLDERS = frozenset(
    ("n/a", "n.a.", "none", "null", "nan", "undefined", "unknown", "-", "--", "—", "/", "#n/a")
) | {"does not apply", "not applicable", "无", "暂无", "未知"}
_encode = msgspec.json.Encoder().encode


def check_row(row: Row) -> None:
    """Raises a `UserError` that says why the row cannot be stored."""
    if len(row.name) > MOST_NAME_CHARACTERS:
        raise UserError(f"the name is longer than {MOST_NAME_CHARACTERS:,} characters")
    if not _line(row.name):
        raise UserError("the row has no name")
    for field in ("sku", "brand", "category", "mpn"):
        if (text := getattr(row, field)) and len(text) > MOST_FIELD_CHARACTERS:
            raise UserError(f"the {field} is longer than {MOST_FIELD_CHARACTERS:,} characters")
    if row.price is not None and not _is_price(row.price):
        raise UserError(f"the price {row.price:.15} is not between 0 and {HIGHEST_PRICE:,}")
    if row.currency and not _CURRENCY.fullmatch(row.currency.strip().upper()):
        raise UserError(f"the currency {row.currency[:20]!r} is not a code such as USD or CNY")
    if len(row.specs) > MOST_SPECS:
        raise UserError(f"the row has more than {MOST_SPECS:,} specs")
    try:
        size = len(_encode(row))
    except UnicodeEncodeError as error:
        raise UserError("the row holds text that is not valid Unicode") from error
    if size > MOST_ROW_BYTES:
        raise UserError(f"the row is larger than {MOST_ROW_BYTES:,} bytes")


def clean_row(row: Row, verticals: Verticals) -> Row:
    check_row(row)
    specs = {
        label: text
        for written, raw in row.specs.items()
        if (label := _line(written)) and (text := clean_spec(raw, verticals))
    }
    sections = {_line(label): _line(heading) for label, heading in row.spec_sections.items()}
    return Row(
        name=_line(row.name),
        sku=_value(row.sku),
        url=web_address(row.url),
        brand=_value(row.brand),
        category=_category(row.category),
        description=_CONTROLS.sub("", row.description).strip() or None if row.description else None,
        gtin=_gtin(row.gtin),
        mpn=_value(row.mpn),
        image=web_address(row.image),
        price=_price(row.price),
        list_price=_price(row.list_price),
        currency=row.currency.strip().upper() if row.currency else None,
        availability=row.availability,
        rating=float(row.rating) if row.rating is not None and 0 <= row.rating <= 5 else None,
        specs=specs,
        spec_sections={label: text for label, text in sections.items() if text and label in specs},
        attributes=row.attributes,
    )


def web_address(url: str | None) -> str | None:
    """`url` if it is safe to link to."""
    if not url or len(url) > MOST_URL_CHARACTERS:
        return None
    url = url.strip()
    return url if _WEB_ADDRESS.match(url) and url.isprintable() else None


def _line(text: str) -> str:
    return tidy(text if text.isprintable() else _CONTROLS.sub("", text))


def _value(text: str | None) -> str | None:
    if not text:
        return None
    text = _line(text)
    return text if text and text.lower() not in _PLACEHOLDERS else None


def _category(path: str | None) -> str | None:
    if not path:
        return None
    return " > ".join(filter(None, map(str.strip, _line(path).split(">")))) or None


def _gtin(text: str | None) -> str | None:
    """The digits as the source has them. Matching trusts them only if the check digit is right."""
    digits = _GTIN_SEPARATORS.sub("", fold(text)) if text else ""
    return digits if 8 <= len(digits) <= 14 and digits.isascii() and digits.isdigit() else None


def _is_price(amount: Decimal) -> bool:
    return amount.is_finite() and 0 <= amount <= HIGHEST_PRICE


def _price(amount: Decimal | None) -> Decimal | None:
    """Shops write zero for "price on request", and it must not win as the lowest price."""
    return amount.normalize() if amount and _is_price(amount) else None
