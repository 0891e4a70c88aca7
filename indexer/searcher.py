"""Answers a search: reads the query, plans it, corrects it if need be, and fills the page."""

from functools import partial
from itertools import repeat

from msgspec.structs import replace

from catalog.cards import Card
from catalog.errors import UserError
from catalog.home import Home
from indexer import terms
from indexer.correction import correct, mend_stray_character
from indexer.engine import Engine
from indexer.explain import explain
from indexer.facets import suited_facets
from indexer.highlight import highlight
from indexer.plan import NOTHING, All, Ids, Matches, Node, Not, Plan, Term
from indexer.planning import Planner
from indexer.query.context import Context, Contexts
from indexer.query.probes import matching
from indexer.query.understanding import understand
from indexer.ranking import Ranking, partial_match, rank
from indexer.results import MOST_HITS_PER_PAGE, MOST_RESULTS, Hit, Request, Result, Suggestion
from indexer.similar import similar
from indexer.suggestions import suggest

# A partial match is shown only if it scores this share of the query's weight.
WEAKEST_PARTIAL = 0.1


class Searcher:
    def __init__(self, home: Home, engine: Engine) -> None:
        self._contexts = Contexts(home, engine)

    def version(self) -> str:
        """Differs after any change to the index or to the operator's rules."""
        return self._contexts.current().version

    def warm(self) -> None:
        """Does the one-time work that would delay the first searches."""
        self._contexts.current().vocabulary.warm()

    def understand(self, query: str) -> Ranking:
        context = self._contexts.current()
        return rank(understand(query, context), context)

    def search(self, request: Request) -> Result:
        _check(request)
        context = self._contexts.current()
        corrected = None
        search = _Search(request, request.query, context)
        if request.correct and (corrected := search.correction()):
            search = _Search(request, corrected, context)
        hits, reading, matches = search.hits(), search.reading, search.matches
        return Result(
            total=matches.total,
            hits=hits,
            corrected=corrected,
            filters=reading.filters,
            sort=search.planner.order,
            currency=search.planner.currency,
            facets=matches.facets,
            histograms=search.planner.by_field(matches.histograms),
            highlight=partial(highlight, reading.spellings),
            explanation=explain(context.view, reading, search.ranking, hits)
            if request.explain
            else None,
        )

    def suggest(self, text: str) -> list[Suggestion]:
        return suggest(text, self._contexts.current())

    def similar(self, card: Card, limit: int) -> list[int]:
        return similar(card, limit, self._contexts.current())

    def default_facets(self, request: Request) -> tuple[str, ...]:
        """The facets that suit what the request finds."""

        def counts(fields: tuple[str, ...]) -> Result:
            return self.search(replace(request, facets=fields, limit=0, offset=0, fold=False))

        return suited_facets(counts, self._contexts.current().home.verticals)

    def currencies(self) -> list[str]:
        """Those that prices can be filtered and sorted in, commonest first."""
        return self._contexts.current().prices.currencies

    def blocked_among(self, ids: list[int]) -> set[int]:
        context = self._contexts.current()
        if context.curated.blocked is None:
            return set()
        match = All((Ids(tuple(ids), (0.0,) * len(ids)), context.curated.blocked))
        return set(context.view.run(Plan(match=match, limit=len(ids))).ids)


class _Search:
    """One reading of a request, and its full matches."""

    def __init__(self, request: Request, query: str, context: Context) -> None:
        self._context = context
        self.reading = reading = understand(query, context, request.currency)
        self.ranking = rank(reading, context)
        self.planner = Planner(request, reading, context)
        match = self.ranking.match
        if reading.is_empty and not reading.filters and query.strip():
            match = NOTHING  # only punctuation
        self._plan = self.planner.plan(match, self.ranking)
        if reading.sort and not request.sort and not self.ranking.wants_accessory:
            # The cheapest phone is not a phone case.
            products = All((match, Not(Term(terms.ACCESSORY))))
            self.matches = context.view.run(self.planner.plan(products, self.ranking))
            if self.matches.total:
                return
        self.matches = context.view.run(self._plan)

    def correction(self) -> str | None:
        """Judged by the words alone, so that a filter neither causes nor hides a respelling."""
        reading, context, total = self.reading, self._context, self.matches.total
        if not reading.groups or context.curated.pinned(reading.query):
            return None
        is_filtered = bool(reading.strict or self.planner.is_narrowed)
        if total or (is_filtered and matching(context.view, reading.groups) is not None):
            return mend_stray_character(reading, context, total)
        return correct(reading, context, partial(_finds_something, context))

    def hits(self) -> list[Hit]:
        plan, total = self._plan, self.matches.total
        hits = _hits(self.matches, is_partial=False)
        if len(hits) == plan.limit or not self.reading.groups:
            return hits
        match = partial_match(self.reading, self._context)
        if match is None:
            return hits
        if total:
            match = All((match, Not(self.ranking.match)))
        return hits + self._partial_hits(match, max(plan.offset - total, 0), plan.limit - len(hits))

    def _partial_hits(self, match: Node, skip: int, wanted: int) -> list[Hit]:
        view, total = self._context.view, self.matches.total
        shown: set[int] = set()
        if self._plan.fold and total:
            # A family that has a card among the full matches does not get a second one.
            every = replace(self._plan, offset=0, limit=total, facets=(), histograms=())
            shown = set((view.run(every) if self._plan.offset else self.matches).families)
        plan = replace(
            self.planner.plan(match, self.ranking.for_partial_matches()),
            offset=0,
            limit=skip + wanted + len(shown),
            facets=(),
            histograms=(),
            sort=None,
            count=False,
        )
        found = view.run(plan)
        quality = dict(self.ranking.signals)["quality"]
        weakest = WEAKEST_PARTIAL * self.ranking.weight + 0.75 * quality
        fresh = [
            hit
            for hit, family in zip(_hits(found, is_partial=True), found.families, strict=True)
            if family not in shown and hit.score >= weakest
        ]
        return fresh[skip : skip + wanted]


def _hits(matches: Matches, is_partial: bool) -> list[Hit]:
    return list(map(Hit, matches.ids, matches.scores, repeat(is_partial), matches.variants))


def _finds_something(context: Context, query: str) -> bool:
    return matching(context.view, understand(query, context).groups) is not None


def _check(request: Request) -> None:
    if not 0 <= request.limit <= MOST_HITS_PER_PAGE:
        raise UserError(f"The limit must be from 0 to {MOST_HITS_PER_PAGE}.")
    if not 0 <= request.offset < MOST_RESULTS:
        raise UserError(f"Paging stops at {MOST_RESULTS:,} results. Narrow the search.")
