"""The part of a server that starts crawls: those that were asked for, and those that are due."""

import secrets
import sys
import time

from catalog import clock, jobs, leases, sites
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.jobs import Job
from catalog.sites import Site
from specseek.dispatcher import Dispatcher
from specseek.launchers import open_launcher
from specseek.lifetime import log, supervised_part
from specseek.reports import outcome

_POLL_SECONDS = 0.15
_RENEW_SECONDS = 5
_OUTAGE_PAUSE_SECONDS = 2
# A scheduled run steps aside for a push, but gets this long first so that it is never starved.
LEAST_TURN_SECONDS = 10


class Scheduler:
    """Any number may run on one database: one acts, and the others stand by to take over.

    One that keeps the schedule goes before one that only starts what was asked for.
    """

    def __init__(self, home: Home, dispatcher: Dispatcher, *, keeps_schedule: bool = True) -> None:
        self._home = home
        self._dispatcher = dispatcher
        self._keeps_schedule = keeps_schedule
        self._ours: dict[int, str] = {}  # the site's name, for each job that we started
        self._name = f"{jobs.this_process()} {secrets.token_hex(4)}"
        self._is_acting: bool | None = None
        self._claimed_at = 0

    def step(self) -> None:
        is_acting = self._takes_turn()
        if not (is_acting or self._ours):
            return
        self._dispatcher.settle()
        connection = self._home.database.held()
        crawls = [job for job in jobs.active(connection) if job.kind == "crawl"]
        self._report_ended({job.id for job in crawls})
        if not is_acting:
            return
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

    def resign(self) -> None:
        with self._home.database.writing() as connection:
            leases.release(connection, self._name)

    def _takes_turn(self) -> bool:
        if self._is_acting and 0 <= clock.now() - self._claimed_at < _RENEW_SECONDS:
            return True
        duty = "schedule" if self._keeps_schedule else "requests"
        held = self._home.database.held()
        rivals = {leases.holder(held, each) for each in {"schedule", duty}} - {None, self._name}
        is_acting = False
        if not rivals:
            with self._home.database.writing() as connection:
                is_acting = leases.claim(connection, duty, self._name)
            self._claimed_at = clock.now()
        if not is_acting and self._is_acting is not False:
            log.info("Another scheduler is acting. This one stands by.")
        elif is_acting and self._is_acting is False:
            log.info("This scheduler takes over.")
        self._is_acting = is_acting
        return is_acting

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
            if (job.id in self._ours or job.node) and job.covers_site and has_had_turn:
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


def _step_for_ever(scheduler: Scheduler) -> None:
    complaint = None
    while True:
        try:
            scheduler.step()
            complaint = None
            time.sleep(_POLL_SECONDS)
        except Unavailable as error:
            if str(error) != complaint:
                log.error("%s Trying again.", complaint := str(error))
            time.sleep(_OUTAGE_PAUSE_SECONDS)


def _main(duty: str) -> None:
    with supervised_part(), Home() as home:
        dispatcher = Dispatcher(home, open_launcher(home, leaves_running=True))
        scheduler = Scheduler(home, dispatcher, keeps_schedule=duty == "schedule")
        try:
            with dispatcher:
                _step_for_ever(scheduler)
        finally:
            home.database.wait_out_outages(0)
            scheduler.resign()


if __name__ == "__main__":
    _main(sys.argv[1])
