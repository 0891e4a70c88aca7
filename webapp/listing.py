"""Gathers all that a results page shows."""

from dataclasses import dataclass
from math import ceil

from msgspec.structs import replace

from catalog.cards import Card
from catalog.products import cards
from indexer.results import MOST_RESULTS, Hit, Request, Result
from webapp.address import Address, Alternative, Applied, alternatives, applied_filters
from webapp.facets import Choices, Option, Span, category_tree, panel
from webapp.folding import with_families
from webapp.languages import PARAMETER
from webapp.parameters import Pairs, read_whole
from webapp.service import SearchService
from webapp.wording import Wording

PAGE_SIZE = 24


@dataclass(frozen=True)
class Listing:
    address: Address  # of the first page
    request: Request
    result: Result
    page: int
    matches: list[tuple[Hit, Card]]
    near_matches: list[tuple[Hit, Card]]
    applied: list[Applied]
    alternatives: list[Alternative]
    correction: str | None  # on offer when the visitor declined it and found nothing
    categories: list[Option]
    facets: list[Choices | Span]
    currencies: list[str]

    @property
    def last_page(self) -> int:
        return max(1, ceil(min(self.result.total, MOST_RESULTS) / PAGE_SIZE))

    @property
    def is_cut_short(self) -> bool:
        return self.page == self.last_page and self.result.total > MOST_RESULTS

    @property
    def page_numbers(self) -> list[int | None]:
        """The first, the last and those beside this one, with None for each gap."""
        near = {1, self.page - 1, self.page, self.page + 1, self.last_page}
        numbers: list[int | None] = []
        for number in sorted(near - {0, self.last_page + 1}):
            numbers += [number] if number == 1 or number - 1 in near else [None, number]
        return numbers

    def page_url(self, page: int) -> str:
        return self.address.having("page", page if page > 1 else None).url

    @property
    def browsed(self) -> tuple[str, str] | None:
        """The field and value, if this page is simply one category or one brand."""
        pairs = self.address.only("q", "category", "brand").pairs
        return pairs[0] if len(pairs) == 1 and pairs[0][0] != "q" else None

    @property
    def carried(self) -> Pairs:
        """What the filter form must send again, as it has no control for it."""
        controlled = ["in_stock", "updated_since", "currency"]
        for facet in self.facets:
            if isinstance(facet, Span):
                controlled += [facet.field, f"{facet.field}_min", f"{facet.field}_max"]
            else:
                controlled += [option.field for option in facet.options]
        return self.address.without(*controlled).pairs


def listing(service: SearchService, pairs: Pairs, wording: Wording) -> Listing:
    page = read_whole("page", dict(pairs).get("page", "1"), 1, MOST_RESULTS // PAGE_SIZE)
    address = Address(pairs).without("page", "limit", "offset", "facets", "explain", PARAMETER)
    asked = service.reader.read(address.pairs)
    request = replace(
        asked, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE, facets=service.default_facets(asked)
    )
    result = service.search(request)
    found = cards(service.home.database.held(), [hit.id for hit in result.hits])
    by_id = {card.id: card for card in found}
    shown = [(hit, by_id[hit.id]) for hit in result.hits if hit.id in by_id]
    if result.sort != "price_desc":  # there a family is placed by its dearest variant
        shown = with_families(service, shown, wording)
    applied = applied_filters(address, request, result)
    declined = not result.total and not request.correct
    correction = service.look_up(replace(asked, correct=True)).corrected if declined else None
    currencies = [*service.searcher.currencies(), result.currency]
    return Listing(
        address=address,
        request=request,
        result=result,
        page=page,
        matches=[pair for pair in shown if not pair[0].partial],
        near_matches=[pair for pair in shown if pair[0].partial],
        applied=applied,
        alternatives=[] if result.total else alternatives(service, address, applied),
        correction=correction,
        categories=category_tree(request, result),
        facets=panel(request, result, wording),
        currencies=list(dict.fromkeys(filter(None, currencies))),
    )
