"""The one door through which pages and the API search."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

import flask

from catalog.clock import MINUTE, now
from catalog.home import Home
from catalog.products import PriceDrop, price_drops
from catalog.visitors import Visitors
from indexer.engines import open_engine
from indexer.results import Request, Result, Suggestion
from indexer.searcher import Searcher
from webapp.metering import SEARCHED
from webapp.parameters import RequestReader
from webapp.recorder import Recorder

T = TypeVar("T")

EXTENSION = "specseek"


class SearchService:
    """Only IDs and counts are cached. Cards come from SQL each time, so no price shown is old."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.engine = open_engine(home)
        self.searcher = Searcher(home, self.engine)
        self.visitors = Visitors(home)
        self.recorder = Recorder(home, self.visitors)
        self._logs = home.settings.admin.query_log
        self.reader = RequestReader(home.verticals.attributes)
        self._caches = home.settings.web.cache
        self._remembered = lru_cache(home.settings.web.cache_size)(
            lambda _stamp, answer, request: answer(request)
        )
        self._stamp = ("", 0)

    def search(self, request: Request) -> Result:
        """A search that a visitor asked for. Its first page is logged."""
        result = self.look_up(request)
        if self._logs and request.query and not request.offset:
            flask.request.environ[SEARCHED] = (request.query, result.total)
        return result

    def look_up(self, request: Request) -> Result:
        """Any search, including those that pages make for their own parts. Do not alter it."""
        return self._cached(self.searcher.search, request)

    def suggest(self, text: str) -> list[Suggestion]:
        return self.searcher.suggest(text)

    def default_facets(self, request: Request) -> tuple[str, ...]:
        """The facets of the results page: those that suit what is found, and those in use."""
        suited = self._cached(self.searcher.default_facets, request)
        in_use = [field for field, _ in request.labels] + [field for field, _, _ in request.ranges]
        return tuple(dict.fromkeys(["category", "price", "brand", *suited, *in_use, "source"]))

    def visible(self, ids: list[int]) -> list[int]:
        """Without blocked products. For IDs that come from SQL, since search leaves them out."""
        blocked = self.searcher.blocked_among(ids)
        return [each for each in ids if each not in blocked]

    def price_drops(self, limit: int) -> list[PriceDrop]:
        drops = price_drops(self.home.database.held(), limit)
        visible = self.visible([drop.card.id for drop in drops])
        return [drop for drop in drops if drop.card.id in visible]

    def _cached(self, answer: Callable[[Request], T], request: Request) -> T:
        if not self._caches:
            return answer(request)
        # The minute counts because a query may speak of the time: "updated in the last day".
        stamp = (self.searcher.version(), now() // MINUTE)
        if stamp != self._stamp:
            self._remembered.cache_clear()
            self._stamp = stamp
        # The stamp is in the key too, so that a search which overlaps a change is never reused.
        found: T = self._remembered(stamp, answer, request)
        return found


def current_service() -> SearchService:
    service: SearchService = flask.current_app.extensions[EXTENSION]
    return service
