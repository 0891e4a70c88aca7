"""Crawls in the foreground, with progress."""

import sys
import time
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from catalog import jobs
from catalog.home import Home
from catalog.jobs import Job
from catalog.sites import Site
from specseek.dispatcher import Dispatcher
from specseek.head_start import HeadStart
from specseek.launchers import LocalLauncher, open_launcher
from specseek.progress import progress_bar
from specseek.reports import outcome

_POLL_SECONDS = 0.08


class _HeadStartLauncher(LocalLauncher):
    def __init__(self, most: int, head_start: HeadStart) -> None:
        super().__init__(most)
        self._head_start = head_start

    def launch(self, job_id: int) -> None:
        if child := self._head_start.take(job_id):
            self._children[job_id] = child
        else:
            super().launch(job_id)


def crawl_sites(
    home: Home,
    sites: Sequence[Site],
    arguments: Mapping[str, Any],
    head_start: HeadStart | None = None,
) -> list[Job]:
    """Runs one job for each site, after any run of it that is under way, and returns them ended."""
    waiting = {site.id: site for site in sites}
    running: dict[int, Site] = {}
    announced: set[int | None] = set()
    pages: dict[int, int] = {}
    ended: list[Job] = []
    connection = home.database.held()
    launcher = open_launcher(home)
    if head_start and isinstance(launcher, LocalLauncher):
        launcher = _HeadStartLauncher(launcher.room(), head_start)
    with (
        Dispatcher(home, launcher) as dispatcher,
        progress_bar("Crawling", "pages") as bar,
    ):
        while waiting or running:
            dispatcher.settle()
            busy = {job.site_id for job in jobs.active(connection) if job.state == "running"}
            for site in list(waiting.values()):
                if site.id in busy - announced:
                    announced.add(site.id)
                    bar.write(f"{site.name}: waiting for the run that is under way.", sys.stderr)
                elif site.id not in busy and (started := dispatcher.start_new(site.id, arguments)):
                    running[started.id] = waiting.pop(site.id)
            # The caller indexes next, and loading that now costs nothing while a crawler starts.
            import_module("specseek.indexing")
            import_module("indexer.whoosh_engine.engine")
            queued = 0
            for job_id, site in list(running.items()):
                job = jobs.get(connection, job_id)
                pages[job_id] = job.stats.get("pages", 0)
                queued += job.stats.get("queued", 0)
                if not job.is_active:
                    del running[job_id]
                    bar.write(f"{site.name}: {outcome(job)}", sys.stderr)
                    if job.was_taken_back:
                        waiting[site.id] = site
                    else:
                        ended.append(job)
            bar.total = sum(pages.values()) + queued
            bar.update(sum(pages.values()) - bar.n)
            if waiting or running:
                time.sleep(_POLL_SECONDS)
    return ended
