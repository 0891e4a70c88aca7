"""Adds what a request asks for, such as facets, filters, order and page, to a query's ranking."""

from catalog.home import Home
from indexer.plan import NOTHING, All, Histogram, Label, Node, Not, Plan, Sort
from indexer.query.context import Context
from indexer.query.filters import within
from indexer.query.understanding import Reading
from indexer.ranking import Ranking
from indexer.results import MOST_RESULTS, Order, Request

FACET_SIZE = 30


class Planner:
    def __init__(self, request: Request, reading: Reading, context: Context) -> None:
        self._request = request
        self._context = context
        currencies = context.prices.currencies
        self.order: Order = request.sort or reading.sort or "relevance"
        self.currency = request.currency or reading.currency or next(iter(currencies), None)
        self._price_column = context.prices.column(self.currency) if self.currency else "price"
        self.is_narrowed = bool(
            request.labels or request.ranges or request.in_stock or request.updated_since
        )

    def plan(self, match: Node, ranking: Ranking) -> Plan:
        request, context = self._request, self._context
        limits: list[Node] = []
        if request.in_stock:
            limits.append(Label("stock", ("true",)))
        if request.updated_since is not None:
            limits.append(within("updated", request.updated_since, None))
        if context.curated.blocked:
            limits.append(Not(context.curated.blocked))
        numeric = [field for field in request.facets if _is_numeric(field, context.home)]
        return Plan(
            match=All((match, *limits)) if limits else match,
            boosts=ranking.all_boosts(),
            signals=ranking.signals,
            choices=self._choices() if self.is_narrowed else (),
            facets=tuple([field for field in request.facets if field not in numeric]),
            histograms=tuple(map(self._column, numeric)),
            sort=self._sort(),
            fold=request.fold,
            offset=request.offset,
            limit=min(request.limit, MOST_RESULTS - request.offset),
            facet_size=FACET_SIZE,
        )

    def by_field(self, histograms: dict[str, Histogram]) -> dict[str, Histogram]:
        return {"price" if c == self._price_column else c: h for c, h in histograms.items()}

    def _column(self, field: str) -> str:
        return self._price_column if field == "price" else field

    def _choices(self) -> tuple[tuple[str, Node], ...]:
        request, context = self._request, self._context
        choices: list[tuple[str, Node]] = []
        for field, values in request.labels:
            if field == "brand":
                values = tuple({*values, *map(context.home.titles.brand_name, values)})
            choices.append((field, Label(field, values)))
        for field, low, high in request.ranges:
            node: Node = within(field, low, high)
            if field == "price":
                node = (
                    context.prices.between(self.currency, low, high) if self.currency else NOTHING
                )
            choices.append((self._column(field), node))
        return tuple(choices)

    def _sort(self) -> Sort | None:
        if self.order == "relevance":
            return None
        if self.order == "newest":
            return Sort(("released", "created"), descending=True)
        columns = self._context.prices.sort_columns(self.currency)
        return Sort(columns, descending=self.order == "price_desc") if columns else None


def _is_numeric(field: str, home: Home) -> bool:
    attribute = home.verticals.attributes.get(field)
    return field == "price" or (attribute is not None and attribute.kind == "number")
