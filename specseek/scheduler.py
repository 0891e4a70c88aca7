"""The part of a server that starts crawls: those that were asked for, and those that are due."""

import sys
import time

from catalog import clock, jobs, sites
from catalog.home import Home
from catalog.jobs import Job
from catalog.sites import Site
from specseek.dispatcher import Dispatcher
from specseek.launchers import open_launcher
from specseek.lifetime import log, supervised_part
from specseek.reports import outcome

_POLL_SECONDS = 0.15
# A scheduled run steps aside for a push, but gets this long first so that it is never starved.
LEAST_TURN_SECONDS = 10


class Scheduler:
    """Any number may run on one database: only one of them can start a given site's job."""

    def __init__(self, home: Home, dispatcher: Dispatcher, *, keeps_schedule: bool = True) -> None:
        self._home = home
        self._dispatcher = dispatcher
        self._keeps_schedule = keeps_schedule
        self._ours: dict[int, str] = {}  # the site's name, for each job that we started

    def step(self) -> None:
        self._dispatcher.settle()
        connection = self._home.database.held()
        crawls = [job for job in jobs.active(connection) if job.kind == "crawl"]
        self._report_ended({job.id for job in crawls})
        running = {job.site_id: job for job in crawls if job.state == "running"}
        queued = [job for job in crawls if job.state == "queued"]
        by_id = {site.id: site for site in sites.all_sites(connection)} if queued else {}
        for job in sorted(queued, key=lambda job: job.covers_site):
            site = by_id.get(job.site_id or 0)
            if site is None or (_is_postponed(site) and not job.covers_site):
                continue
            if site.id in running or self._dispatcher.launcher.room() <= 0:
                if job.mode == "push":
                    self._make_way(running, site)
            elif self._dispatcher.start_queued(job):
                self._report_started(job, site)
                running[site.id] = job
        if self._keeps_schedule:
            self._start_due(busy={job.site_id for job in crawls})

    def _start_due(self, busy: set[int | None]) -> None:
        for site in sites.due_sites(self._home.database.held(), clock.now()):
            if self._dispatcher.launcher.room() <= 0:
                return
            if site.id in busy or _is_postponed(site):
                continue
            if job := self._dispatcher.start_new(site.id, {"mode": self._mode_for(site)}):
                self._report_started(job, site)

    def _mode_for(self, site: Site) -> str:
        last_full = jobs.last_started(self._home.database.held(), site.id, "full")
        lasts = self._home.settings.schedule.full_crawl_days * clock.DAY
        return "incremental" if last_full and clock.now() - last_full < lasts else "full"

    def _make_way(self, running: dict[int | None, Job], site: Site) -> None:
        """Stops a long run of ours and queues it again, behind the push. Its frontier is kept."""
        rivals = [running[site.id]] if site.id in running else list(running.values())
        if any(job.stop_requested for job in rivals):
            return
        for job in rivals:
            has_had_turn = clock.now() - (job.started_at or clock.now()) >= LEAST_TURN_SECONDS
            if job.id in self._ours and job.covers_site and has_had_turn:
                with self._home.database.writing() as connection:
                    if not jobs.get(connection, job.id).stop_requested:
                        jobs.request_stop(connection, job.id)
                        jobs.request(connection, job.kind, job.site_id, job.arguments)
                return

    def _report_started(self, job: Job, site: Site) -> None:
        self._ours[job.id] = site.name
        log.info("%s: %s crawl started", site.name, job.mode)

    def _report_ended(self, active: set[int]) -> None:
        for job_id in self._ours.keys() - active:
            name = self._ours.pop(job_id)
            if job := jobs.find(self._home.database.held(), job_id):
                report = log.warning if job.state == "failed" else log.info
                report("%s: %s", name, outcome(job))


def _is_postponed(site: Site) -> bool:
    return (site.retry_at or 0) > clock.now()


def _main(duty: str) -> None:
    with supervised_part(), Home() as home, Dispatcher(home, open_launcher(home)) as dispatcher:
        scheduler = Scheduler(home, dispatcher, keeps_schedule=duty == "schedule")
        while True:
            scheduler.step()
            time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    _main(sys.argv[1])
