"""What one source on a page says about the product, before the sources are weighed."""

import html
import re
from decimal import Decimal
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from catalog.prices import parse_machine_price
from catalog.rows import Row
from catalog.text import tidy

MAX_VARIANTS = 250
MAX_DESCRIPTION = 5_000  # characters
_GTIN = re.compile(r"[0-9]{8}|[0-9]{12,14}")
_TAG = re.compile("</?[a-zA-Z][^<>]{0,500}>")


class Claim(NamedTuple):
    source: str
    row: Row  # its name may be empty
    variants: tuple[Row, ...] = ()  # each named by what sets it apart, or in full


def plain(text: object) -> str | None:
    """A value from markup without the entities and tags that shops leave in."""
    if type(text) not in (str, int):
        return None
    text = str(text)[: 4 * MAX_DESCRIPTION]
    if "&" in text:
        text = html.unescape(html.unescape(text))
    text = text.encode("utf-8", "ignore").decode()  # JSON can spell half a surrogate pair
    if _TAG.search(text):
        tree = LexborHTMLParser(text)
        tree.strip_tags(["script", "style"])
        text = tree.text(separator=" ")
    return tidy(text) or None


def amount_of(value: object, currency: str | None = None) -> Decimal | None:
    """A price from markup. Shops write zero for "no price"."""
    price = parse_machine_price(value, currency_hint=currency)
    return price.amount if price and price.amount else None


def valid_gtin(text: str | None) -> str | None:
    digits = (text or "").replace("-", "").replace(" ", "")
    if not _GTIN.fullmatch(digits) or not int(digits):
        return None
    weighted = sum(int(digit) * (3 if at % 2 else 1) for at, digit in enumerate(reversed(digits)))
    return digits if weighted % 10 == 0 else None
