"""Turns the texts that a rule finds into a field's value."""

import re
from collections.abc import Iterable

from catalog.prices import Price, parse_machine_price, parse_price
from catalog.units import NUMBER, parse_number
from crawler.extract.claims import valid_gtin
from crawler.extract.rules_schema import Selector
from crawler.extract.rules_select import SEPARATORS, Finder
from crawler.extract.stock import marked_availability

FieldValue = str | float | Price
PRICES = ("price", "list_price")
# A whole amount, then two digits from an element of their own, and at most a currency after them.
_SPLIT_CENTS = re.compile(r"(?<=\d)(?<![.,]\d\d)(?<![.,]\d)[.,]? [.,]?(\d\d)(?= ?[^\d%]{0,3}$)")
_STRUCK = ("del", "s", "strike")
IMAGE_ATTRIBUTES = ("data-src", "data-original", "src", "href")


def field_value(
    field: str, selector: Selector, finder: Finder, currency: str | None
) -> FieldValue | None:
    """The first text that makes a valid value. Any other name than a field's is read as text."""
    links = IMAGE_ATTRIBUTES if field == "image" else ()
    texts = finder.texts(selector, links, _STRUCK if field == "price" else ())
    if field == "category":
        return _path(texts)
    is_markup = bool(selector.attribute) or selector.css.startswith("meta")
    for text in texts:
        if field in PRICES and is_markup:
            value: FieldValue | None = parse_machine_price(text, currency_hint=currency)
        else:
            value = parse_value(field, text, finder, currency)
        if value is not None and not (isinstance(value, Price) and value.amount <= 0):
            return value
    return None


def parse_value(field: str, text: str, finder: Finder, currency: str | None) -> FieldValue | None:
    match field:
        case "price" | "list_price":
            joined = _SPLIT_CENTS.sub(r".\1", text)
            return parse_price(joined, currency_hint=currency, language=finder.language)
        case "image":
            return finder.page.absolute(text)
        case "category":
            return _path([text])
        case "availability":
            return marked_availability(text)
        case "rating":
            return _rating(text)
        case "gtin":
            return valid_gtin(text.lstrip(SEPARATORS))
        case _:
            return text.lstrip(SEPARATORS) or None


def _path(texts: Iterable[str]) -> str | None:
    levels = (level.strip(" /›»") for text in texts for level in text.split(">"))
    return " > ".join(dict.fromkeys(filter(None, levels))) or None


def _rating(text: str) -> float | None:
    """Out of 5, from `4.5`, `9/10` or `90%`."""
    numbers = [parse_number(number) for number in NUMBER.findall(text)[:2]]
    if not numbers:
        return None
    best = (
        100
        if "%" in text
        else numbers[1]
        if numbers[1:] in ([10], [100]) and ("/" in text or "of" in text)
        else 5
    )
    return round(numbers[0] * 5 / best, 2) if 0 < numbers[0] <= best else None
