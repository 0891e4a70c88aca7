"""Lays out a price-history chart. Coordinates are per cent of the plot, from its top left."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from catalog.clock import DAY, MINUTE

_SHORTEST_PERIOD = MINUTE
_GRID_LINES = 4


class History(NamedTuple):
    """One offer's prices in one currency. A price holds until the next; None is a gap."""

    shop: str
    changes: Sequence[tuple[int, float | None]]  # by rising time
    until: int


class Point(NamedTuple):
    x: float
    y: float
    at: int
    price: float
    shop: str


class Line(NamedTuple):
    shop: str
    path: str
    points: list[Point]


class Chart(NamedTuple):
    currency: str | None
    lines: list[Line]
    lowest: Point
    prices: list[tuple[float, float]]  # y and price of each grid line
    days: list[tuple[float, int]]  # x and time of each label

    @property
    def is_brief(self) -> bool:
        """Whether dates alone would not tell its labels apart."""
        return self.days[-1][1] - self.days[0][1] < 2 * DAY


def chart(currency: str | None, histories: Sequence[History]) -> Chart:
    """At least one of the histories must hold a price."""
    priced = [(at, price) for one in histories for at, price in one.changes if price is not None]
    end = max(max(one.until for one in histories), *(at for at, _ in priced))
    start = min(end - _SHORTEST_PERIOD, *(at for at, _ in priced))
    ticks = round_ticks(min(price for _, price in priced), max(price for _, price in priced))

    def x(at: int) -> float:
        return round(100 * max(0, at - start) / (end - start), 2)

    def y(price: float) -> float:
        return round(100 * (ticks[-1] - price) / (ticks[-1] - ticks[0]), 2)

    lines = []
    for shop, changes, until in histories:
        path, points, joined = "", [], False
        ends = [*(at for at, _ in changes[1:]), until]
        for (at, price), ended in zip(changes, ends, strict=True):
            if price is not None:
                path += f"{'L' if joined else 'M'}{x(at)} {y(price)}H{x(max(at, ended))}"
                points.append(Point(x(at), y(price), at, price, shop))
            joined = price is not None
        lines.append(Line(shop, path, points))
    every_point = (point for line in lines for point in line.points)
    return Chart(
        currency,
        lines,
        lowest=min(every_point, key=lambda point: (point.price, -point.at)),
        prices=[(y(tick), tick) for tick in ticks],
        days=[(x(at), at) for at in (start, (start + end) // 2, end)],
    )


def round_ticks(low: float, high: float) -> list[float]:
    """Evenly spaced round numbers that enclose the range, with room below for a label."""
    margin = max((high - low) * 0.15, high * 0.02, 0.02)
    low, high = max(0, low - margin), high + margin / 2
    rough = (high - low) / _GRID_LINES
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(0.01, next(power * each for each in (1, 2, 5, 10) if power * each >= rough))
    return [round(n * step, 2) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
