"""One crawl job, from its first request to its verdict."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection

from catalog import clock, frontier, jobs, pages, sites
from catalog.errors import UserError
from catalog.home import Home
from catalog.jobs import Job
from catalog.pages import State
from catalog.rows import Row
from catalog.sites import Site
from catalog.store import refresh_site
from catalog.urls import canonical, origin
from crawler.authority import update_authority
from crawler.exchange import FetchError, Postponed, Stopped
from crawler.health import Health, explained
from crawler.lap import Lap
from crawler.pictures import Pictures
from crawler.politeness import Fetcher
from crawler.tally import Tally
from crawler.visits import Render, Visitor
from crawler.walk import Walk
from crawler.workers import Workers

T = TypeVar("T")

# When a site that is down, or asks us to slow down, names no time.
POSTPONE_SECONDS = 15 * clock.MINUTE
_HEARTBEAT_SECONDS = 0.5
_NO_PRODUCTS = "No product was found. `specseek extract URL` shows what a product's page yields."
log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    state: jobs.State
    message: str | None = None
    is_down: bool = False
    retry_at: int | None = None


class Run:
    def __init__(
        self,
        home: Home,
        job: Job,
        site: Site,
        fetcher: Fetcher,
        render: Render | None = None,
        on_stored: Callable[[list[Row]], None] = lambda rows: None,
    ) -> None:
        self._home = home
        self._job = job
        self._site = site
        self._fetcher = fetcher
        self._tally = Tally()
        self._health = Health(self._tally)
        self._lap = Lap(home, job, site, self._tally)
        self._workers = Workers(site)
        self._visitor = Visitor(site, fetcher, self._workers, render)
        self._pictures = Pictures(home, site.id, fetcher, self._workers, self._tally)
        self._picture_task: asyncio.Task[None] | None = None
        # Twice the connections, since a page is parsed after its connection is free again.
        lanes = 2 * home.settings.crawl.concurrency
        self._walk = Walk(self._lap, self._visitor, self._health, lanes, on_stored)
        self._is_stopped = False

    def stop(self) -> None:
        self._is_stopped = True
        self._walk.interrupt(Stopped())

    async def run(self) -> Verdict:
        """Does the job and finishes it, whatever happens."""
        try:
            verdict = await self._work()
        except Stopped:
            verdict = Verdict("stopped", "Stopped. The next run goes on from here.")
        except FetchError as error:
            retry_at = None
            if isinstance(error, Postponed):
                self._tally.note_error(error)
                retry_at = error.retry_at or clock.now() + POSTPONE_SECONDS
            message = explained(error) if self._job.covers_site else f"The push failed: {error}."
            verdict = Verdict("failed", message, is_down=True, retry_at=retry_at)
        except UserError as error:
            verdict = Verdict("failed", str(error))
        except Exception as error:
            log.exception("The crawl of %s crashed", self._site.name)
            verdict = Verdict("failed", f"The crawler crashed: {error!r}")
        finally:
            if self._picture_task:
                self._picture_task.cancel()
                await asyncio.gather(self._picture_task, return_exceptions=True)
            self._fetcher.close()
            self._workers.close()
        await asyncio.to_thread(self._finish, verdict)
        return verdict

    async def _work(self) -> Verdict:
        page_ids = None
        if self._job.mode == "push":
            page_ids = await asyncio.to_thread(self._lap.begin_push, self._pushed_urls())
        elif self._job.covers_site:
            await self._begin_lap()
        self._picture_task = asyncio.create_task(self._pictures.run(page_ids))
        complaint = None if self._job.mode == "images" else await self._walk_and_confirm()
        self._pictures.walk_ended.set()
        if self._job.covers_site and not complaint:
            await self._in_thread(self._tidy_up)
        await self._beating(self._picture_task)
        if complaint:
            return Verdict("failed", complaint)
        if self._job.covers_site and self._lap.is_budget_spent:
            return Verdict("done", "The page budget was reached. The next run goes on from here.")
        is_empty = self._job.covers_site and not self._lap.has_products()
        return Verdict("done", _NO_PRODUCTS if is_empty else None)

    async def _begin_lap(self) -> None:
        start_url = self._fetcher.scope.start_url
        if start_url is None:
            raise UserError(f"{self._site.name} has no address to crawl.")
        robots = await self._beating(self._fetcher.robots(start_url))
        usual = f"{origin(start_url)}/sitemap.xml"
        sitemaps = robots.sitemaps or ([usual] if robots.allows(usual) else [])
        await self._in_thread(self._lap.begin, start_url, sitemaps)
        self._visitor.wants_links = self._lap.state.is_full

    def _pushed_urls(self) -> list[str]:
        urls, refusal = [], None
        for text in self._job.arguments["urls"]:
            try:
                url = canonical(text)
                if reason := self._fetcher.scope.refusal(url, "page"):
                    raise UserError(f"{url} is out of scope: {reason}.")
                urls.append(url)
            except UserError as error:
                refusal = error
                self._tally.note_error(FetchError("out_of_scope", str(error)))
        if refusal and not urls:
            raise refusal
        return urls

    async def _walk_and_confirm(self) -> str | None:
        await self._walk.run()
        if error := self._health.verdict():
            raise error
        if self._job.covers_site and await self._in_thread(self._lap.adopt_spec_pages):
            await self._walk.run()
        judgement = await self._in_thread(self._lap.judge_losses)
        if judgement.believed:
            await self._beating(asyncio.sleep(self._home.settings.crawl.backoff))
            await self._walk.run()
        if await self._in_thread(self._lap.reclaim_shared_offers):
            await self._walk.run()
        return judgement.complaint

    def _tidy_up(self) -> None:
        settings = self._home.settings.crawl
        update_authority(self._home, self._site.id)
        before = clock.now() - settings.snapshot_days * clock.DAY + 1
        with self._home.database.writing() as connection:
            most_bytes = settings.snapshot_megabytes * 2**20
            pages.prune_snapshots(connection, self._site.id, before, most_bytes)

    async def _in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await self._beating(asyncio.to_thread(work, *arguments))

    async def _beating(self, work: Awaitable[T]) -> T:
        """Waits for work outside the walk, whose own commits carry the heartbeat."""
        task = asyncio.ensure_future(work)
        while not (await asyncio.wait([task], timeout=_HEARTBEAT_SECONDS))[0]:
            if self._is_stopped or not await asyncio.to_thread(self._heartbeat):
                task.cancel()
                raise Stopped
        return task.result()

    def _heartbeat(self) -> bool:
        with self._home.database.writing() as connection:
            return jobs.heartbeat(connection, self._job.id, self._tally.as_stats())

    def _finish(self, verdict: Verdict) -> None:
        state, site_id = self._lap.state, self._site.id
        stats = self._tally.as_stats()
        with self._home.database.writing() as connection, suppress(Stopped):
            self._lap.check_still_ours(connection)
            if self._job.covers_site:
                stats["queued"] = frontier.count(connection, site_id)
                stats["parked"] = frontier.count(connection, site_id, State.PARKED)
                stats["held"] = frontier.count(connection, site_id, State.HELD)
                if verdict.state != "stopped":
                    state.is_unfinished &= verdict.retry_at is not None
                    since = state.failing_since or clock.now()
                    state.failing_since = since if verdict.is_down else None
                    self._demote_if_down(connection, state.failing_since)
                frontier.save_state(connection, site_id, state)
            if verdict.retry_at:
                stats["retry_at"] = verdict.retry_at
            jobs.finish(connection, self._job.id, verdict.state, stats, verdict.message)

    def _demote_if_down(self, connection: Connection, failing_since: int | None) -> None:
        patience = self._home.settings.crawl.down_hours * clock.HOUR
        has_stayed_down = failing_since is not None and clock.now() - failing_since >= patience
        if has_stayed_down != (self._site.down_since is not None):
            down_since = failing_since if has_stayed_down else None
            sites.update_site(connection, self._site.id, down_since=down_since)
            refresh_site(self._home, connection, self._site.id)
