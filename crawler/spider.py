"""The one spider. What it crawls, and how, comes from the site's record in the database.

scrapy crawl site -a site=shop [-a mode=incremental] [-O rows.jsonl]
scrapy crawl site -a job=17
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Any

import msgspec
from scrapy import Spider

from catalog import jobs, sites
from catalog.errors import UserError
from catalog.frontier import keep_caches_small
from catalog.home import Home
from catalog.jobs import Job
from catalog.rows import Row
from catalog.site_changes import crawlable
from crawler.client import Client
from crawler.downloads import Downloads
from crawler.politeness import Fetcher
from crawler.run import Run
from crawler.scope import Scope


class SiteSpider(Spider):
    name = "site"

    def __init__(
        self, job: str | int | None = None, site: str | None = None, mode: str = "full", **more: Any
    ) -> None:
        super().__init__(**more)
        self._wanted = job, site, mode
        self._stored: asyncio.Queue[list[Row] | None] = asyncio.Queue()
        self._resources = AsyncExitStack()
        self._run: Run | None = None
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> AsyncIterator[Any]:
        """Runs the crawl, and yields each row once it is stored if a feed or pipeline wants it."""
        wants_items = self.settings.getdict("FEEDS") or self.settings.getdict("ITEM_PIPELINES")
        self._task = asyncio.create_task(self._crawl())
        try:
            while (rows := await self._stored.get()) is not None:
                for row in rows if wants_items else ():
                    yield msgspec.to_builtins(row)
        finally:
            if self._run:
                self._run.stop()

    async def closed(self, reason: str) -> None:
        if self._run:
            self._run.stop()
        if self._task:
            await self._task

    async def _crawl(self) -> None:
        try:
            async with self._resources:
                home = self._resources.enter_context(Home())
                keep_caches_small(home.database)
                job = self._started_job(home)
                try:
                    self._run = await self._prepare(home, job)
                except UserError as error:
                    with home.database.writing() as connection:
                        jobs.finish(connection, job.id, "failed", {}, str(error))
                    raise
                verdict = await self._run.run()
            if self._wanted[1] and verdict.message:
                self.logger.warning("%s", verdict.message)
        except UserError as error:
            self.logger.error("%s", error)
        finally:
            self._stored.put_nowait(None)

    def _started_job(self, home: Home) -> Job:
        job_id, name, mode = self._wanted
        with home.database.writing() as connection:
            if str(job_id).isdecimal():
                jobs.start(connection, int(str(job_id)))
                job = jobs.get(connection, int(str(job_id)))
                if job.kind != "crawl" or job.state != "running":
                    raise UserError(f"Job {job.id} is a {job.kind} that is {job.state}.")
                return job
            if name is None or mode not in ("full", "incremental"):
                raise UserError("Give -a site=NAME, and perhaps -a mode=incremental; or -a job=ID.")
            site = crawlable(sites.site_named(connection, name))
            if started := jobs.start_now(connection, "crawl", site.id, {"mode": mode}):
                return started
        raise UserError(f"{name} is being crawled already.")

    async def _prepare(self, home: Home, job: Job) -> Run:
        settings = home.settings.crawl
        with home.database.reading() as connection:
            site = sites.site_by_id(connection, job.site_id or 0)
        if site.options.documents:
            from crawler.extract.documents import require_readers

            require_readers()
        scope = Scope(site.url, site.options)
        client = Client(settings, allow_private=scope.is_private)
        self._resources.push_async_callback(client.close)
        downloads = Downloads(self.crawler, client, settings.concurrency)
        fetcher = Fetcher(downloads.send, scope, settings, site.options.delay)
        render = None
        if site.options.render and job.mode != "images":
            from crawler.rendering import Renderer

            renderer = Renderer(self.crawler, fetcher, settings)
            self._resources.push_async_callback(renderer.close)
            render = renderer.render
        return Run(home, job, site, fetcher, render, self._stored.put_nowait)
