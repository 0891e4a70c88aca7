"""Notices that a site is down or is blocking us, so that a run stops instead of insisting."""

from crawler.digest import MOST_LINKS_OF_NOTICE
from crawler.exchange import FetchError
from crawler.tally import Tally
from crawler.visits import Visit

# Failures in a row that end a run. Those of pages that never worked say less about the site.
_MOST_STRAIN = 25
_STRAIN_OF_KNOWN_PAGE = 2.5
_LEAST_FAILURES = 3
_BLOCKS = ("blocked", "http_401", "http_403", "http_429", "http_451")


def explained(error: FetchError) -> str:
    if error.kind in _BLOCKS:
        return (
            f"The site is blocking us, so the crawl stopped: {error}. The last good data is kept."
        )
    return f"The site cannot be crawled: {error}. The last good data is kept."


def _is_bare(visit: Visit) -> bool:
    """Whether it could be a block notice in words that we do not know."""
    digest = visit.digest
    if digest is None or digest.extraction.products or digest.is_unwanted:
        return False
    return len(digest.links) <= MOST_LINKS_OF_NOTICE and visit.url == visit.page.url


class Health:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._strain = 0.0
        self._has_seen_content = False
        self._answered = self._failed = self._products_answered = self._products_failed = 0
        self._last_failure: FetchError | None = None
        self._first_error: FetchError | None = None

    def note(self, visit: Visit) -> None:
        page, counts = visit.page, self._tally.counts
        if page.kind == "sitemap":
            if visit.error and visit.outcome != "missing":  # most sites have none
                self._tally.note_error(visit.error, "sitemap_")
            return
        counts["pages"] += (visit.outcome != "refused") + (visit.spec_visit is not None)
        counts["not_modified"] += visit.outcome == "unchanged"
        for error in filter(None, (visit.error, *visit.lesser_errors)):
            self._tally.note_error(error)
        self._first_error = self._first_error or visit.error
        if visit.outcome == "failed":
            self._last_failure = visit.error
            self._products_failed += page.kind == "product"
            # A few pages that are always broken must not stop every run at the same place.
            if page.symptom != "error" or not self._answered:
                self._failed += 1
                self._strain += _STRAIN_OF_KNOWN_PAGE if page.fetched_at else 1
        elif _is_bare(visit):
            if page.kind == "product" and not (page.symptom and self._has_seen_content):
                self._strain += _STRAIN_OF_KNOWN_PAGE
                cause = f"product pages show no product and hardly a link, as at {page.url}"
                self._last_failure = FetchError("emptied", cause)
            self._answered += 1
        elif visit.error is None or (page.kind == "product" and visit.outcome == "missing"):
            self._answered += 1
            self._products_answered += page.kind == "product"
            self._has_seen_content = True
            self._strain = 0

    def alarm(self) -> FetchError | None:
        """Why the run must stop now."""
        return self._last_failure if self._strain >= _MOST_STRAIN else None

    def verdict(self) -> FetchError | None:
        """Why a run that reached its end has failed all the same."""
        if not self._answered:
            return self._last_failure or self._first_error
        is_bad = self._products_failed > max(self._products_answered, 1) or (
            self._failed >= _LEAST_FAILURES and self._failed > self._answered
        )
        return self._last_failure if is_bad else None
