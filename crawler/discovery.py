"""Puts links and sitemap entries into the frontier."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from sqlalchemy import Connection

from catalog import frontier, pages
from catalog.errors import UserError
from catalog.frontier import CrawlState
from catalog.pages import Kind, PageRecord, State
from catalog.sites import Site
from catalog.tables.base import fingerprint
from catalog.urls import canonical
from crawler.digest import Digest, Topics
from crawler.focus import LISTED, MOST_BARREN, Focus
from crawler.links import Link, LinkReader
from crawler.scope import Scope
from crawler.shapes import Shape, shape_of
from crawler.sitemaps import Entry

_MOST_ANCHORS = 5
_MOST_REMEMBERED = 30_000
_SAVED = ("state", "turn", "feeder", "barren", "anchors", "lap", "listed_lap")


class Followed(NamedTuple):
    """IDs of pages."""

    fruitful: set[int]  # products, and pages that showed one which no list had in this lap
    leading: set[int]  # those with any link that was new to us


def new_page(site_id: int, url: str, shape: Shape | None = None) -> PageRecord:
    shape = shape or shape_of(url)
    return PageRecord(0, site_id, fingerprint(url), url, shape=shape.key, family=shape.family)


class Discovery:
    def __init__(self, site: Site, state: CrawlState, focus: Focus) -> None:
        self._site = site
        self._state = state
        self._focus = focus
        self._scope = Scope(site.url, site.options)
        self._reader = LinkReader(self._scope)
        self._topics = Topics(site.options.topics)
        # Links that can teach nothing more in this run. It only spares the database a look.
        self._settled: set[int] = set()

    def seed(self, connection: Connection, urls: Iterable[str], kind: Kind = "unknown") -> None:
        """Queues canonical URLs ahead of everything, fetched before or not."""
        wanted = {fingerprint(url): url for url in urls}
        known = pages.by_key(connection, self._site.id, wanted)
        new = [new_page(self._site.id, url) for key, url in wanted.items() if key not in known]
        for page in (*known.values(), *new):
            page.state, page.turn, page.lap = State.QUEUED, frontier.FIRST, self._state.lap
            if page.kind in ("unknown", "dead"):
                page.kind = kind
        pages.save(connection, known.values(), "kind", *_SAVED)
        pages.add(connection, new)

    def seed_sitemaps(self, connection: Connection, urls: Iterable[str]) -> None:
        """Queues those in scope that this lap has not met."""
        wanted = {}
        for text in urls:
            try:
                url = canonical(text)
            except UserError:
                continue
            if not self._scope.refusal(url, "sitemap"):
                wanted[fingerprint(url)] = url
        known = pages.by_key(connection, self._site.id, wanted)
        met = {key for key, page in known.items() if page.lap == self._state.lap}
        self.seed(connection, [url for key, url in wanted.items() if key not in met], "sitemap")

    def follow_sitemap(self, connection: Connection, entries: Sequence[Entry]) -> None:
        self.seed_sitemaps(connection, (entry.url for entry in entries if entry.is_sitemap))
        listed = {
            link.key: (link, entry.changed_at)
            for entry in entries
            if not entry.is_sitemap and (link := self._reader.link_to(entry.url))
        }
        known = pages.by_key(connection, self._site.id, listed)
        queued = []
        for key, (link, changed_at) in listed.items():
            page = known.get(key) or new_page(self._site.id, link.url)
            is_newer = bool(changed_at and changed_at > (page.fetched_at or changed_at))
            is_waiting = page.state == State.PARKED or not page.id
            if is_waiting or self._is_due(page) or (is_newer and page.lap < self._state.lap):
                self._queue(page, link, shape_of(link.url), LISTED, self._topic_bonus(link))
                queued.append(page)
        self._save(connection, queued)

    def follow(self, connection: Connection, sources: list[tuple[PageRecord, Digest]]) -> Followed:
        """Queues the links of pages just read."""
        if len(self._settled) > _MOST_REMEMBERED:
            self._settled.clear()
        fresh = []
        for source, digest in sources:
            is_list = source.kind != "product"
            links = [link for link in digest.links if hash((link, is_list)) not in self._settled]
            fresh.append((source, digest, links))
        keys = {link.key for _, _, links in fresh for link in links}
        known = pages.by_key(connection, self._site.id, keys)
        changed: dict[int, PageRecord] = {}
        followed = Followed(set(), set())
        for source, digest, links in fresh:
            count = len(known)
            if self._follow_page(source, digest, links, known, changed):
                followed.fruitful.add(source.id)
            if len(known) > count:
                followed.leading.add(source.id)
        self._save(connection, changed.values())
        return followed

    def _follow_page(
        self,
        source: PageRecord,
        digest: Digest,
        links: list[Link],
        known: dict[int, PageRecord],
        changed: dict[int, PageRecord],
    ) -> bool:
        lap = self._state.lap
        is_fruitful = source.kind == "product"
        is_list = not is_fruitful
        has_cards = digest.extraction.kind == "list" or source.kind == "specs"
        targets = []
        for link in links:
            if link.key == source.key or hash((link, is_list)) in self._settled:
                continue
            page, shape = known.get(link.key), None
            if page is None:
                if (shape := shape_of(link.url)).is_runaway:
                    continue
                page = new_page(self._site.id, link.url, shape)
            is_card = has_cards and link.has_picture
            if is_list and page.listed_lap < lap:
                is_wanted = digest.is_on_topic or self._topic_bonus(link) > 0
                is_fruitful |= page.kind == "product" or (
                    page.kind == "unknown"
                    and is_wanted
                    and self._focus.is_promising(page.shape, is_card=is_card)
                )
            targets.append((link, page, shape, is_card))
        barren = 0 if is_fruitful else max(source.barren, 0) + 1 + (not digest.is_on_topic)
        for link, page, shape, is_card in targets:
            topic_bonus = self._topic_bonus(link)
            if barren > MOST_BARREN and not topic_bonus:
                continue
            self._settled.add(hash((link, is_list)))
            before = (page.listed_lap, page.anchors, page.lap, page.barren)
            _note_anchor(page, link)
            if is_list:
                page.listed_lap = lap
            if page.key not in known or self._is_due(page):
                bonus = (
                    topic_bonus + 60 * has_cards + 100 * is_card - 200 * (not digest.is_on_topic)
                )
                self._queue(page, link, shape or shape_of(link.url), barren, bonus)
                page.feeder = source.family
            page.barren = min(page.barren, barren)
            if not page.id or before != (page.listed_lap, page.anchors, page.lap, page.barren):
                known[page.key] = changed[page.key] = page
        return is_fruitful

    def _is_due(self, page: PageRecord) -> bool:
        is_idle = page.lap < self._state.lap and page.state in (State.DONE, State.PARKED)
        return is_idle and (self._state.is_full or page.kind == "unknown")

    def _queue(self, page: PageRecord, link: Link, shape: Shape, barren: int, bonus: int) -> None:
        page.state, page.lap, page.barren = State.QUEUED, self._state.lap, barren
        page.turn = self._focus.turn(shape, link, barren, bonus=bonus)
        if self._focus.parks(page):
            page.state = State.PARKED

    def _topic_bonus(self, link: Link) -> int:
        return 300 if self._topics and self._topics.are_in(link.anchor, unquote(link.url)) else 0

    def _save(self, connection: Connection, changed: Iterable[PageRecord]) -> None:
        changed = list(changed)
        pages.save(connection, [page for page in changed if page.id], *_SAVED)
        pages.add(connection, [page for page in changed if not page.id])


def _note_anchor(page: PageRecord, link: Link) -> None:
    anchors = page.anchors.split("\n") if page.anchors else []
    is_new = link.is_name and link.anchor and link.anchor not in anchors
    if is_new and len(anchors) < _MOST_ANCHORS:
        page.anchors = "\n".join([*anchors, link.anchor])
