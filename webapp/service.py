"""The one door through which pages and the API search."""

from functools import lru_cache

from flask import current_app

from catalog.clock import MINUTE, now
from catalog.home import Home
from indexer.engines import open_engine
from indexer.results import Request, Result, Suggestion
from indexer.searcher import Searcher
from webapp.parameters import RequestReader

EXTENSION = "specseek"


class SearchService:
    """Only IDs and counts are cached. Cards come from SQL each time, so no price shown is old."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.searcher = Searcher(home, open_engine(home))
        self.reader = RequestReader(home.verticals.attributes)
        self._caches = home.settings.web.cache
        self._remembered = lru_cache(home.settings.web.cache_size)(self._search_at)
        self._stamp = ("", 0)

    def search(self, request: Request) -> Result:
        """A search that a visitor asked for."""
        return self.look_up(request)

    def look_up(self, request: Request) -> Result:
        """Any search, including those that pages make for their own parts. Do not alter it."""
        if not self._caches:
            return self.searcher.search(request)
        # The minute counts because a query may speak of the time: "updated in the last day".
        stamp = (self.searcher.version(), now() // MINUTE)
        if stamp != self._stamp:
            self._remembered.cache_clear()
            self._stamp = stamp
        return self._remembered(stamp, request)

    def suggest(self, text: str) -> list[Suggestion]:
        return self.searcher.suggest(text)

    def _search_at(self, _stamp: tuple[str, int], request: Request) -> Result:
        """The stamp is in the key so that a search which overlaps a change is never reused."""
        return self.searcher.search(request)


def current_service() -> SearchService:
    service: SearchService = current_app.extensions[EXTENSION]
    return service
