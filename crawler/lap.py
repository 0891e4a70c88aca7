"""The database side of a run: what to fetch next, and what came of it. One thread at a time."""

import time
from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Connection

from catalog import clock, frontier, jobs, pages
from catalog.database import in_chunks
from catalog.home import Home
from catalog.jobs import Job
from catalog.pages import PageRecord, State
from catalog.rows import Row
from catalog.sites import Site
from catalog.tables.base import fingerprint
from crawler import losses
from crawler.discovery import Discovery
from crawler.exchange import Stopped
from crawler.focus import Focus
from crawler.recording import Recording
from crawler.tally import Tally
from crawler.visits import Visit

# After a longer break, what the lap has fetched is too old to count.
RESUME_WITHIN = 6 * clock.HOUR
_FRUITLESS_REVISIT = 7 * clock.DAY
_DEAD_REVISIT = clock.DAY
_SITEMAPS_AT_ONCE = 2  # each can take tens of megabytes
_BOOKKEEPING_SECONDS = 2


class Step(msgspec.Struct):
    pages: list[PageRecord]  # to fetch next
    rows: list[Row]  # just stored
    may_have_more: bool
    must_stop: bool


class Lap:
    def __init__(self, home: Home, job: Job, site: Site, tally: Tally) -> None:
        self._home = home
        self._job = job
        self._site = site
        self._tally = tally
        with home.database.reading() as connection:
            self.state = frontier.load_state(connection, site.id)
        self._focus = Focus(self.state)
        self._discovery = Discovery(site, self.state, self._focus)
        self._budget = site.options.max_pages or home.settings.crawl.max_pages
        self._taken: set[int] = set()
        self._open_sitemaps: set[int] = set()
        self._only_keys: set[int] | None = None
        self._believed: set[str] = set()
        self._adopts_spec_pages = False
        self._bookkept_at = 0.0

    @property
    def is_budget_spent(self) -> bool:
        return self._budget <= 0

    def begin(self, start_url: str, sitemaps: Sequence[str]) -> None:
        """Starts a walk over the whole site, or resumes one."""
        state, site, wants_full = self.state, self._site, self._job.mode == "full"
        with self._home.database.writing() as connection:
            is_resumed = (
                not self._apply_recipe(connection)
                and state.is_unfinished
                and clock.now() - state.active_at < RESUME_WITHIN
                and (state.is_full or not wants_full)
            )
            if not is_resumed:
                state.is_full = wants_full or state.lap == 0
                state.lap, state.is_unfinished = state.lap + 1, True
            frontier.queue_unsettled(connection, site.id, state.lap)
            self._discovery.seed_sitemaps(connection, sitemaps)
            if not is_resumed:
                frontier.queue_known(connection, site.id, state)
            self._discovery.seed(connection, [start_url])
            self._keep_books(connection)

    def begin_push(self, urls: Sequence[str]) -> set[int]:
        """Limits the run to these canonical URLs, and returns the IDs of their pages."""
        self._only_keys = set(map(fingerprint, urls))
        self._budget = len(urls) * 4
        with self._home.database.writing() as connection:
            self._discovery.seed(connection, urls)
            pushed = pages.by_key(connection, self._site.id, self._only_keys)
        return {page.id for page in pushed.values()}

    def step(self, visits: list[Visit], wanted: int) -> Step:
        """Commits visits with the heartbeat, and takes up to `wanted` more pages."""
        if self._only_keys is None:
            self._follow_sitemaps(visits)
        with self._home.database.writing() as connection:
            self.check_still_ours(connection)
            rows = self._record(connection, visits) if visits else []
            self._taken.difference_update(visit.page.id for visit in visits)
            taken, may_have_more = self._take(connection, wanted) if wanted > 0 else ([], True)
            if time.monotonic() - self._bookkept_at > _BOOKKEEPING_SECONDS:
                self._keep_books(connection)
            goes_on = jobs.heartbeat(connection, self._job.id, self._tally.as_stats())
        return Step(taken, rows, may_have_more, must_stop=not goes_on)

    def adopt_spec_pages(self) -> bool:
        """Has spec pages whose product page never turned up stand alone, if there are any."""
        self._adopts_spec_pages = True
        with self._home.database.writing() as connection:
            return frontier.queue_lone_spec_pages(connection, self._site.id) > 0

    def judge_losses(self) -> losses.Judgement:
        """Also queues the held pages whose loss a second look would confirm."""
        with self._home.database.writing() as connection:
            judgement = losses.judge(connection, self._site.id, self._home.settings.crawl)
            self._believed = judgement.believed
            frontier.queue_held(connection, self._site.id, judgement.believed)
            if self._only_keys is not None:  # a push answers only for its own pages
                pushed = pages.by_key(connection, self._site.id, self._only_keys)
                if all(page.state != State.HELD for page in pushed.values()):
                    return judgement._replace(complaint=None)
        return judgement

    def reclaim_shared_offers(self) -> bool:
        """An offer is kept by one of the pages that show it. If that lost it, another takes it."""
        if not self._tally.counts["retired"]:
            return False
        with self._home.database.writing() as connection:
            return frontier.queue_pages_short_of_offers(connection, self._site.id) > 0

    def has_products(self) -> bool:
        return self._focus.has_products

    def check_still_ours(self, connection: Connection) -> None:
        """A run that was given up as stuck must not write beside its successor."""
        job = jobs.find(connection, self._job.id)
        if job is None or job.state != "running":
            raise Stopped

    def _apply_recipe(self, connection: Connection) -> bool:
        options = self._site.options
        parts = (self._site.rules, options.topics, options.render, options.documents)
        before, self.state.recipe = self.state.recipe, fingerprint(msgspec.json.encode(parts))
        if before != self.state.recipe:
            frontier.forget_readings(connection, self._site.id)
        return before != self.state.recipe

    def _follow_sitemaps(self, visits: list[Visit]) -> None:
        """In short transactions, so that other writers get their turn. It is safe to repeat."""
        for visit in visits:
            self._open_sitemaps.discard(visit.page.id)
            for entries in in_chunks(visit.entries or []):
                with self._home.database.writing() as connection:
                    if not jobs.heartbeat(connection, self._job.id, self._tally.as_stats()):
                        raise Stopped
                    self._discovery.follow_sitemap(connection, entries)

    def _record(self, connection: Connection, visits: list[Visit]) -> list[Row]:
        first_fetches = {visit.page.id for visit in visits if visit.page.fetched_at is None}
        recording = Recording(
            self._home,
            connection,
            self._site.id,
            self._tally,
            self._believed,
            adopts_spec_pages=self._adopts_spec_pages or self._only_keys is not None,
        )
        recording.record(visits)
        if self._only_keys is None:
            self._follow(connection, visits, first_fetches)
        elif recording.read_again:
            again = pages.by_id(connection, recording.read_again)
            self._only_keys.update(page.key for page in again.values())
        return [row for rows in recording.rows.values() for row in rows]

    def _follow(self, connection: Connection, visits: list[Visit], first: Collection[int]) -> None:
        focus, site_id = self._focus, self._site.id
        for visit in visits:
            page = visit.page
            if page.id in first and page.fetched_at and page.kind != "sitemap":
                focus.learn(page, is_product=page.kind == "product")
        frontier.shift_shapes(connection, site_id, focus.take_shifts())
        sources = [(visit.page, visit.digest) for visit in visits if visit.digest]
        fruitful, leading = self._discovery.follow(connection, sources)
        fruitless = [v.page for v in visits if v.page.kind == "dead" and v.page.id in first]
        for page in fruitless:
            page.revisit_seconds = _DEAD_REVISIT
        for page, _ in sources:
            if page.id in fruitful:
                focus.reward(page.family)
                focus.reward(page.feeder, is_indirect=True)
            elif page.id in first and page.kind != "list" and page.id not in leading:
                page.revisit_seconds = _FRUITLESS_REVISIT
                fruitless.append(page)
        pages.save(connection, fruitless, "revisit_seconds")
        frontier.unpark(connection, site_id, self.state.lap, focus.take_revived())

    def _take(self, connection: Connection, wanted: int) -> tuple[list[PageRecord], bool]:
        kinds = frontier.OFFER_KINDS if self.is_budget_spent else None
        found = frontier.take(
            connection, self._site.id, wanted, self._taken, kinds=kinds, keys=self._only_keys
        )
        taken, parked = [], []
        for page in found:
            if page.kind in frontier.OFFER_KINDS:
                taken.append(page)
            elif self.is_budget_spent:
                continue
            elif page.kind == "sitemap" and self._only_keys is None:
                if len(self._open_sitemaps) < _SITEMAPS_AT_ONCE:
                    self._open_sitemaps.add(page.id)
                    taken.append(page)
            elif self._focus.admit(page):
                self._budget -= 1
                taken.append(page)
            else:
                page.state = State.PARKED
                parked.append(page)
        pages.save(connection, parked, "state")
        self._taken.update(page.id for page in taken)
        # Lists go first, so that their links are there by the time that the products are done.
        taken.sort(key=lambda page: self._focus.yields_products(page.shape))
        return taken, len(found) == wanted

    def _keep_books(self, connection: Connection) -> None:
        self._bookkept_at = time.monotonic()
        if self._job.covers_site:
            self.state.active_at = clock.now()
            frontier.save_state(connection, self._site.id, self.state)
            self._tally.counts["queued"] = frontier.count(connection, self._site.id)
