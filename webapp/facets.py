"""The filter panel of a results page."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from indexer.results import Request, Result
from webapp.wording import CATEGORY_SEPARATOR, Wording, category_trail

_LEAST_BAR = 6  # per cent, so that one product beside a thousand can still be seen


class Option(NamedTuple):
    field: str
    value: str
    label: str
    products: int | None
    chosen: bool
    depth: int = 0


class Bar(NamedTuple):
    place: int
    low: float
    high: float
    products: int
    height: float  # per cent
    chosen: bool


@dataclass(frozen=True)
class Choices:
    field: str
    label: str
    options: list[Option]

    @property
    def in_use(self) -> bool:
        return any(option.chosen for option in self.options)


@dataclass(frozen=True)
class Span:
    field: str
    label: str
    unit: str
    low: float | None
    high: float | None
    bars: list[Bar]

    @property
    def in_use(self) -> bool:
        return self.low is not None or self.high is not None


def panel(request: Request, result: Result, wording: Wording) -> list[Choices | Span]:
    """Leaves out a facet that is not in use and could not narrow the results."""
    labels = dict(request.labels)
    ranges = {field: (low, high) for field, low, high in request.ranges}
    facets: list[Choices | Span] = []
    features: list[Option] = []
    for field in request.facets:
        attribute = wording.verticals.attributes.get(field)
        if field in result.histograms or field in ranges:
            span = _span(field, result, ranges.get(field, (None, None)), wording)
            if span.in_use or (span.bars and span.bars[0].low < span.bars[-1].high):
                facets.append(span)
            continue
        chosen = labels.get(field, ())
        counts = dict(result.facets.get(field, ()))
        if attribute and attribute.kind == "flag" and "false" not in chosen:
            if chosen or "true" in counts:
                label = wording.field(field)
                features.append(Option(field, "true", label, counts.get("true", 0), bool(chosen)))
        elif field != "category" and (chosen or len(counts) > 1):
            # A chosen value that is not among the commonest has no count to show.
            options = [
                Option(
                    field, value, wording.value(field, value), counts.get(value), value in chosen
                )
                for value in dict.fromkeys([*counts, *chosen])
            ]
            facets.append(Choices(field, wording.field(field), options))
    if features:
        facets.append(Choices("features", wording.language.gettext("Features"), features))
    return facets


def category_tree(request: Request, result: Result) -> list[Option]:
    """The way down to the chosen category, and the categories just below it."""
    counts = dict(result.facets.get("category", ()))
    chosen = dict(request.labels).get("category", ())
    here = chosen[0] if len(chosen) == 1 else ""
    paths = [path for _, path in category_trail(here)]
    while below := [path for path in counts if path.rpartition(CATEGORY_SEPARATOR)[0] == here]:
        paths += below
        if len(below) > 1:
            break
        here = below[0]  # a lone category is no choice, so open it
    return [
        Option(
            "category",
            path,
            path.rpartition(CATEGORY_SEPARATOR)[2],
            counts.get(path),
            path in chosen,
            path.count(CATEGORY_SEPARATOR),
        )
        for path in paths
        if chosen or len(paths) > 1
    ]


def _span(
    field: str, result: Result, bounds: tuple[float | None, float | None], wording: Wording
) -> Span:
    low, high = bounds
    bars: list[Bar] = []
    if histogram := result.histograms.get(field):
        tallest = max(histogram.counts, default=0)
        for (start, end), count in zip(pairwise(histogram.edges), histogram.counts, strict=True):
            height = round(max(_LEAST_BAR, 100 * count / tallest), 1) if count else 0
            within = (low is None or end >= low) and (high is None or start <= high)
            bars.append(Bar(len(bars), round(start, 2), round(end, 2), count, height, within))
    attribute = wording.verticals.attributes.get(field)
    if attribute:
        unit = attribute.unit_label.get(wording.language.code, attribute.unit)
    else:
        unit = wording.language.currency_sign(result.currency)
    return Span(field, wording.field(field), unit, low, high, bars)
