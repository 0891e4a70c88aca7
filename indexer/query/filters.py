"""Plan nodes for prices, attributes and dates, whether typed in the query or chosen in a facet."""

import re
from datetime import UTC, datetime

from catalog.clock import DAY, HOUR, now
from catalog.money import UNKNOWN_CURRENCY, comparable
from catalog.settings import Settings
from indexer.engine import View
from indexer.plan import INFINITY, Node, Range, Some
from indexer.terms import PRICE_COLUMN

_NUMBER = r"[$¥€£]?(\*|[0-9][0-9,]{0,15}(?:\.[0-9]{1,6})?)?([^\s0-9.,\]-]*)"
_RANGE = re.compile(rf"\[?{_NUMBER}(?:\.\.|-| to ){_NUMBER}\]?")
_COMPARISON = re.compile(rf"([<>]?)(=?){_NUMBER}")
_AGE = re.compile(r"[<>=]*([0-9]{1,5})([hdwm])")
_SECONDS = {"h": HOUR, "d": DAY, "w": 7 * DAY, "m": 30 * DAY}
_JUST = 1e-6

Bounds = tuple[float | None, float | None]


def within(column: str, low: float | None, high: float | None) -> Range:
    return Range(column, -INFINITY if low is None else low, INFINITY if high is None else high)


class Prices:
    """The currencies that the index has prices in, once the operator's rates are applied."""

    def __init__(self, view: View, settings: Settings) -> None:
        self._settings = settings
        counts = {
            column.removeprefix(PRICE_COLUMN): products
            for column, products in view.number_columns.items()
            if column.startswith(PRICE_COLUMN) and products
        }
        self.currencies = sorted(counts, key=lambda code: (-counts[code], code))

    def choose(self, candidates: tuple[str, ...]) -> str:
        """The first of the candidates that can be compared with some price."""
        known = (
            code for code in candidates if self.column(code) in map(self.column, self.currencies)
        )
        return next(known, candidates[0])

    def column(self, currency: str) -> str:
        return PRICE_COLUMN + comparable(0, currency, self._settings)[0]

    def between(self, currency: str, low: float | None, high: float | None) -> Node:
        def converted(amount: float | None) -> float | None:
            return amount and comparable(amount, currency, self._settings)[1]

        node = within(self.column(currency), converted(low), converted(high))
        if self.currencies == [UNKNOWN_CURRENCY]:
            # A feed that names no currency is in the one that its shoppers think in.
            return Some((node, within(PRICE_COLUMN + UNKNOWN_CURRENCY, low, high)))
        return node

    def sort_columns(self, currency: str | None) -> tuple[str, ...]:
        first = [currency] if currency else []
        return tuple(dict.fromkeys(map(self.column, [*first, *self.currencies])))


def read_bounds(value: str, units: dict[str, float]) -> Bounds | None:
    """`100..200`, `[100 to *]`, `>=5000mah` or `512`, folded. None if it is none of these."""

    def number(digits: str | None, unit: str) -> float | None:
        if digits in (None, "*"):
            return None
        return float(str(digits).replace(",", "")) * units.get(unit, 1)

    if found := _RANGE.fullmatch(value):
        bounds = number(found[1], found[2] or found[4]), number(found[3], found[4])
        return None if bounds == (None, None) else bounds
    found = _COMPARISON.fullmatch(value)
    if not found or (amount := number(found[3], found[4])) is None:
        return None
    margin = 0 if found[2] else _JUST
    sides: dict[str, Bounds] = {"<": (None, amount - margin), ">": (amount + margin, None)}
    return sides.get(found[1], (amount, amount))


def read_moment(value: str) -> Bounds | None:
    """`7d` or `2026-12-01` mean since then, and `<2026-12-01` before."""
    if age := _AGE.fullmatch(value):
        return now() - int(age[1]) * _SECONDS[age[2]], None
    try:
        first, last = (
            datetime.strptime(day, "%Y-%m-%d").replace(tzinfo=UTC).timestamp() if day else None
            for day in value.lstrip("<>=").partition("..")[::2]
        )
    except ValueError:
        return None
    if first is None and last is None:
        return None
    return (None, first) if value.startswith("<") else (first, last and last + DAY)
