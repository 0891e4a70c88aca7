"""The geometry of the console's charts, in percent of the plot. Templates draw them as SVG."""

from collections.abc import Sequence
from math import ceil, floor, log10
from typing import NamedTuple

_GRID_LINES = 4
_WIDEST_BAR = 9.0


class Mark(NamedTuple):
    place: int
    x: float  # of its centre
    y: float
    value: float


class Plot(NamedTuple):
    series: list[list[Mark]]
    grid: list[tuple[float, float]]  # each line's y and value
    bar_width: float


def bars(series: Sequence[Sequence[float | None]]) -> Plot:
    """From zero to a round number. A later series is drawn over an earlier one, as a part of it."""
    highest = max((value or 0 for values in series for value in values), default=0)
    return _plot(series, _GRID_LINES * _round_step(highest / _GRID_LINES))


def lines(series: Sequence[Sequence[float | None]]) -> Plot:
    """Of shares, from 0 to 1."""
    return _plot(series, 1)


def _plot(series: Sequence[Sequence[float | None]], top: float) -> Plot:
    slot = 100 / max([1, *map(len, series)])
    marks = [
        [
            Mark(place, round((place + 0.5) * slot, 2), round(100 - 100 * value / top, 2), value)
            for place, value in enumerate(values)
            if value is not None
        ]
        for values in series
    ]
    shares = [line / _GRID_LINES for line in range(_GRID_LINES + 1)]
    grid = [(100 - 100 * share, top * share) for share in shares]
    return Plot(marks, grid, round(min(0.7 * slot, _WIDEST_BAR), 2))


def _round_step(least: float) -> float:
    magnitude = 10.0 ** floor(log10(max(least, 1)))
    return max(ceil(least / magnitude), 1) * magnitude
