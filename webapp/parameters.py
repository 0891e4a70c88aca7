"""Reads query strings. The results page and the API take the same parameters."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, get_args

from yarl import query_to_pairs

from catalog.clock import DAY, HOUR, MINUTE, now
from catalog.verticals import Attribute
from indexer.results import MOST_HITS_PER_PAGE, MOST_QUERY_CHARACTERS, MOST_RESULTS, Order, Request
from webapp.messages import Refusal, translatable

Pairs = list[tuple[str, str]]

MOST_QUERY_STRING_BYTES = 16_000
MOST_PARAMETERS = 200
MOST_FACETS = 40
MOST_COMPARED = 4
ID_PATTERN = "[1-9][0-9]{0,17}"  # within a signed 64-bit column
ORDERS: tuple[Order, ...] = get_args(Order)
DEFAULT_FACETS = "default"
SPEC_PREFIX = "spec."

_FLAGS = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}
_SWITCHES = frozenset(("fold", "in_stock", "correct", "explain"))
_AGE = re.compile("([0-9]{1,5})([hd])")


def read_pairs(query_string: bytes) -> Pairs:
    """The parameters that have a value. A form sends its empty fields too."""
    if len(query_string) > MOST_QUERY_STRING_BYTES or query_string.count(b"&") >= MOST_PARAMETERS:
        raise Refusal(
            translatable("An address may hold at most %(count)s parameters and %(size)s bytes."),
            count=MOST_PARAMETERS,
            size=MOST_QUERY_STRING_BYTES,
        )
    return [pair for pair in query_to_pairs(query_string.decode(errors="replace")) if pair[1]]


class RequestReader:
    """Parameters that it does not know are ignored, since links gather them on their travels."""

    def __init__(self, attributes: Mapping[str, Attribute]) -> None:
        self.kinds: dict[str, str] = {key: each.kind for key, each in attributes.items()}
        self.kinds |= {"brand": "text", "category": "text", "source": "text", "price": "number"}

    def read(self, pairs: Pairs) -> Request:
        options: dict[str, Any] = {}
        labels: dict[str, tuple[str, ...]] = {}
        ranges: dict[str, list[float | None]] = {}
        for name, text in pairs:
            if name == "q":
                options["query"] = read_query(text)
            elif name == "limit":
                options[name] = read_limit(text)
            elif name == "facets":
                options[name] = self._facets([*options.get(name, ()), *text.split(",")])
            elif name == "offset":
                options[name] = read_whole(name, text, 0, MOST_RESULTS - 1)
            elif name in _SWITCHES:
                options[name] = read_flag(name, text)
            elif name == "sort":
                options[name] = _read_order(text)
            elif name == "currency":
                options[name] = _read_currency(text)
            elif name == "updated_since":
                options[name] = _read_moment(name, text)
            elif (kind := self.kind(name)) == "number":
                ranges[name] = [_read_number(name, text)] * 2
            elif kind is not None:
                value = str(read_flag(name, text)).lower() if kind == "flag" else text
                labels[name] = (*labels.get(name, ()), value)
            elif name.endswith(("_min", "_max")):
                if self.kind(field := name[:-4]) != "number":
                    raise Refusal(translatable("“%(name)s” is not a number field."), name=field)
                bounds = ranges.setdefault(field, [None, None])
                bounds[name.endswith("_max")] = _read_number(name, text)
        if labels:
            options["labels"] = tuple(labels.items())
        if ranges:
            options["ranges"] = tuple((field, *bounds) for field, bounds in ranges.items())
        return Request(**options)

    def kind(self, field: str) -> str | None:
        return "text" if field.startswith(SPEC_PREFIX) else self.kinds.get(field)

    def _facets(self, names: list[str]) -> tuple[str, ...]:
        fields = tuple(dict.fromkeys(filter(None, map(str.strip, names))))
        if len(fields) > MOST_FACETS:
            raise Refusal(translatable("Ask for at most %(count)s facets."), count=MOST_FACETS)
        for field in fields:
            if self.kind(field) is None and field != DEFAULT_FACETS:
                raise Refusal(translatable("There is no facet “%(name)s”."), name=field)
        return fields


def read_query(text: str) -> str:
    if len(text) > MOST_QUERY_CHARACTERS:
        raise Refusal(
            translatable("A query may be at most %(count)s characters long."),
            count=MOST_QUERY_CHARACTERS,
        )
    return text.strip()


def read_limit(text: str) -> int:
    return read_whole("limit", text, 0, MOST_HITS_PER_PAGE)


def read_whole(name: str, text: str, least: int, most: int) -> int:
    if text.isdecimal() and len(text) < 20 and least <= (number := int(text)) <= most:
        return number
    raise Refusal(
        translatable("“%(name)s” must be a whole number from %(least)s to %(most)s."),
        name=name,
        least=least,
        most=most,
    )


def read_flag(name: str, text: str) -> bool:
    if (flag := _FLAGS.get(text.lower())) is None:
        raise Refusal(translatable("“%(name)s” must be 1 or 0."), name=name)
    return flag


def read_compared(pairs: Pairs) -> list[int]:
    """From `id=1&id=2` or `id=1,2`, without repeats."""
    texts = [part for name, text in pairs if name == "id" for part in text.split(",")]
    if not all(re.fullmatch(ID_PATTERN, text) for text in texts):
        raise Refusal(translatable("“id” must be the number of a product."))
    if len(ids := list(dict.fromkeys(map(int, texts)))) > MOST_COMPARED:
        raise Refusal(
            translatable("You can compare up to %(count)s products."), count=MOST_COMPARED
        )
    return ids


def _read_number(name: str, text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise Refusal(translatable("“%(name)s” must be a number."), name=name)


def _read_order(text: str) -> str:
    if text not in ORDERS:
        raise Refusal(translatable("“sort” must be one of %(orders)s."), orders=", ".join(ORDERS))
    return text


def _read_currency(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", text):
        raise Refusal(translatable("“currency” must be a code of three letters, such as USD."))
    return text.upper()


def _read_moment(name: str, text: str) -> int:
    if age := _AGE.fullmatch(text):
        # To the minute, so that the request can be found in the cache again.
        return now() // MINUTE * MINUTE - int(age[1]) * (HOUR if age[2] == "h" else DAY)
    try:
        moment = datetime.fromisoformat(text)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except ValueError:
        raise Refusal(
            translatable("“%(name)s” must be an age such as 7d or 12h, or an ISO date."), name=name
        ) from None
