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
from specseek.launchers import open_launcher
from specseek.progress import progress_bar
from specseek.reports import outcome

_POLL_SECONDS = 0.05


def crawl_sites(home: Home, sites: Sequence[Site], arguments: Mapping[str, Any]) -> list[Job]:
    """Runs one job for each site, after any run of it that is under way, and returns them ended."""
    waiting = {site.id: site for site in sites}
    running: dict[int, Site] = {}
    announced: set[int | None] = set()
    pages: dict[int, int] = {}
    ended: list[Job] = []
    connection = home.database.held()
    with (
        Dispatcher(home, open_launcher(home)) as dispatcher,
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
            time.sleep(_POLL_SECONDS)
    return ended
