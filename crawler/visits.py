"""Fetches and reads one page, with its spec page and documents. Nothing is stored here."""

import re
from collections.abc import Awaitable, Callable
from typing import Literal

import msgspec

from catalog.errors import UserError
from catalog.frontier import OFFER_KINDS
from catalog.pages import PageRecord
from catalog.sites import Site
from catalog.tables.base import fingerprint
from catalog.urls import canonical
from crawler.digest import Digest, drop_bad_rows
from crawler.exchange import FetchError, Postponed, Reply
from crawler.extract import Extraction, decode, join_pages
from crawler.extract.documents import MAX_CHARACTERS, document_text
from crawler.extract.rules_schema import parse_rules
from crawler.politeness import Fetcher
from crawler.sitemaps import Entry, read_sitemap
from crawler.workers import Workers

# `refused` is our own decision, or a fault that asking again will not mend.
Outcome = Literal["read", "unchanged", "missing", "failed", "refused"]
Render = Callable[[str, str], Awaitable[str]]

MOST_DOCUMENTS = 5
_REMEMBERED_DOCUMENTS = 50
_FEED = re.compile(rb"<(?:urlset|sitemapindex|rss|feed)[\s>]")
_TEXT_TYPES = ("html", "xml", "text/", "octet-stream")


class Visit(msgspec.Struct):
    page: PageRecord
    outcome: Outcome
    url: str = ""  # canonical, after redirects
    error: FetchError | None = None
    etag: str | None = None
    last_modified: str | None = None
    content: int | None = None
    digest: Digest | None = None
    entries: list[Entry] | None = None  # of a sitemap
    spec_visit: "Visit | None" = None
    document_text: str | None = None
    lesser_errors: list[FetchError] = []  # of its spec page and documents


class Visitor:
    def __init__(
        self, site: Site, fetcher: Fetcher, workers: Workers, render: Render | None = None
    ) -> None:
        self.wants_links = False  # has lists read even if they are unchanged
        self._site = site
        self._encoding = parse_rules(site.rules, f"The rules of {site.name}").encoding
        self._fetcher = fetcher
        self._workers = workers
        self._render = render
        self._documents: dict[str, str] = {}  # one manual often serves a whole range

    async def visit(self, page: PageRecord) -> Visit:
        """Any fault is told in the result, except that the site wants to be left alone."""
        if page.kind == "product" and self._fetcher.scope.refusal(page.url, "page"):
            # The operator has narrowed the site since, which takes its offers away.
            return Visit(
                page, "read", page.url, digest=Digest(Extraction("other"), is_unwanted=True)
            )
        is_afresh = self.wants_links and page.kind not in (*OFFER_KINDS, "duplicate")
        visit = await self._visit(page, is_afresh=is_afresh or page.symptom not in (None, "error"))
        if visit.digest and visit.digest.extraction.products and page.kind != "specs":
            await self._join_spec_page(visit, visit.digest)
            if self._site.options.documents and visit.digest:
                await self._read_documents(visit, visit.digest.extraction.documents)
        return visit

    async def _visit(self, page: PageRecord, *, is_afresh: bool) -> Visit:
        # A rendered page's price can change while its source stays the same.
        validators = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
        headers = {} if is_afresh or self._render else {k: v for k, v in validators.items() if v}
        try:
            purpose: Literal["page", "sitemap"] = "sitemap" if page.kind == "sitemap" else "page"
            reply = await self._fetcher.get(page.url, purpose, headers)
            if reply.status == 304 and headers:
                kept = (page.etag, page.last_modified, page.content)
                return Visit(page, "unchanged", page.url, None, *kept)
            if reply.status != 200:
                outcome: Outcome = "missing" if reply.status in (404, 410) else "failed"
                return Visit(page, outcome, error=status_error(reply))
            return await self._read(page, reply, None if is_afresh else page.content)
        except Postponed:
            raise
        except FetchError as error:
            is_failure = error.may_pass or error.kind in ("certificate", "blocked", "render")
            return Visit(page, "failed" if is_failure else "refused", error=error)

    async def _read(self, page: PageRecord, reply: Reply, known_content: int | None) -> Visit:
        url = page.url if reply.url == page.url else canonical(reply.url)
        visit = Visit(page, "read", url, content=fingerprint(reply.body))
        visit.etag = _validator(reply, "etag")
        visit.last_modified = _validator(reply, "last-modified")
        content_type = reply.headers.get("content-type", "").partition("\n")[0]
        robots_header = reply.headers.get("x-robots-tag", "")
        if visit.content == known_content and not (self._render or robots_header):
            visit.outcome = "unchanged"
        elif page.kind == "sitemap" or _FEED.search(reply.body, 0, 500):
            visit.entries = await self._workers.run(url, read_sitemap, reply.body)
        elif content_type and not any(part in content_type.lower() for part in _TEXT_TYPES):
            visit.digest = Digest(Extraction("other"))
        else:
            html = decode(reply.body, content_type, self._encoding)
            if self._render:
                html = await self._render(url, html)
                visit.content = fingerprint(html)
            visit.digest = await self._workers.digest(url, html, robots_header)
            if notice := visit.digest.notice:
                raise FetchError("blocked", f"{url} shows a block notice ({notice!r})")
        return visit

    async def _join_spec_page(self, visit: Visit, digest: Digest) -> None:
        url = _canonical_or_none(digest.extraction.spec_page)
        if url is None or url in (visit.url, visit.page.url):
            return
        second = await self._visit(
            PageRecord(0, self._site.id, fingerprint(url), url), is_afresh=True
        )
        if second.digest and second.digest.extraction.products and second.url != visit.url:
            digest.extraction = join_pages(digest.extraction, second.digest.extraction)
            drop_bad_rows(digest.extraction)
            visit.spec_visit = second
        elif second.outcome == "failed" and visit.page.kind == "product":
            # Half a product must not replace the whole one that we have.
            visit.outcome, visit.error, visit.digest = "failed", second.error, None
        elif second.error:
            _note_gap(visit, second.error, may_mend=second.outcome == "failed")

    async def _read_documents(self, visit: Visit, urls: list[str]) -> None:
        texts, is_whole = [], True
        for url in urls[:MOST_DOCUMENTS]:
            try:
                texts.append(self._documents.get(url) or await self._read_document(url))
            except FetchError as error:
                may_mend = error.may_pass or error.kind.startswith(("http_5", "http_429"))
                _note_gap(visit, error, may_mend=may_mend)
                is_whole &= not may_mend
        if is_whole:
            visit.document_text = "\n".join(texts)[:MAX_CHARACTERS]

    async def _read_document(self, url: str) -> str:
        reply = await self._fetcher.get(url, "document")
        if reply.status != 200:
            raise status_error(reply)
        text = await self._workers.run(url, document_text, reply.body, url)
        if len(self._documents) >= _REMEMBERED_DOCUMENTS:
            del self._documents[next(iter(self._documents))]
        self._documents[url] = text
        return text


def status_error(reply: Reply) -> FetchError:
    return FetchError(f"http_{reply.status}", f"{reply.url} answers {reply.status}")


def _note_gap(visit: Visit, error: FetchError, *, may_mend: bool) -> None:
    visit.lesser_errors.append(error)
    if may_mend:  # the next run must not take the page for unchanged
        visit.etag = visit.last_modified = visit.content = None


def _validator(reply: Reply, name: str) -> str | None:
    value = reply.headers.get(name, "")
    return value if 0 < len(value) < 500 and value.isascii() and value.isprintable() else None


def _canonical_or_none(url: str | None) -> str | None:
    try:
        return canonical(url) if url else None
    except UserError:
        return None
