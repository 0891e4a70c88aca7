"""Starts crawl jobs on a launcher, and settles those whose process failed them."""

from collections.abc import Mapping
from typing import Any, Self

from sqlalchemy import Connection

from catalog import clock, jobs, sites
from catalog.home import Home
from catalog.jobs import Job
from specseek.launchers import Launcher

# A crawl that crashed or hung may do so again, so it is not resumed at once.
RESUME_AFTER_FAULT = 5 * clock.MINUTE


class Dispatcher:
    def __init__(self, home: Home, launcher: Launcher) -> None:
        self._home = home
        self.launcher = launcher

    def start_new(self, site_id: int, arguments: Mapping[str, Any]) -> Job | None:
        """None if there is no room, or the site is being crawled."""
        if self.launcher.room() <= 0:
            return None
        with self._home.database.writing() as connection:
            if job := jobs.start_now(connection, "crawl", site_id, arguments):
                self._advance_schedule(connection, job)
        if job:
            self.launcher.launch(job.id)
        return job

    def start_queued(self, job: Job) -> bool:
        if self.launcher.room() <= 0:
            return False
        with self._home.database.writing() as connection:
            if not jobs.start(connection, job.id):
                return False
            self._advance_schedule(connection, job)
        self.launcher.launch(job.id)
        return True

    def settle(self) -> None:
        """Fails each running job, ours or not, whose process is gone or has fallen silent."""
        endings = self.launcher.ended()
        for job_id, ending in endings.items():
            with self._home.database.writing() as connection:
                job = jobs.find(connection, job_id)
                if job and ending.is_lost:
                    jobs.take_back(connection, job, f"The crawler {ending.how}.")
                elif job and job.is_active:
                    jobs.abandon(connection, job, f"The crawler {ending.how}.", RESUME_AFTER_FAULT)
        patience = self._home.settings.schedule.stuck_seconds
        for job in jobs.active(self._home.database.held()):
            if job.state != "running":
                continue
            if clock.now() - (job.heartbeat_at or 0) > patience:
                self.launcher.kill(job.id)
                self._abandon(job, f"Stuck: no heartbeat for {patience} s.", RESUME_AFTER_FAULT)
            elif not self.launcher.holds(job.id) and jobs.has_died(job):
                self._abandon(job, "Its process ended unexpectedly.", 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Ends our crawls. The next scheduler resumes them at once."""
        for job_id in self.launcher.close():
            with self._home.database.writing() as connection:
                job = jobs.find(connection, job_id)
                if job is None or job.state not in ("running", "stopped") or job.stop_requested:
                    continue
                jobs.finish(connection, job.id, "stopped", job.stats, "Interrupted.")
                if job.covers_site:
                    jobs.resume_later(connection, job, 0)
                elif job.mode == "push":
                    jobs.request(connection, job.kind, job.site_id, job.arguments)

    def _advance_schedule(self, connection: Connection, job: Job) -> None:
        # Counted from now and not from when it was due, so missed runs catch up only once.
        if job.covers_site and job.site_id is not None:
            site = sites.site_by_id(connection, job.site_id)
            next_run_at = site.run_after(clock.now(), self._home.settings.schedule)
            sites.update_site(connection, site.id, next_run_at=next_run_at, retry_at=None)

    def _abandon(self, job: Job, reason: str, resume_in: int) -> None:
        with self._home.database.writing() as connection:
            if (latest := jobs.find(connection, job.id)) and latest.is_active:
                jobs.abandon(connection, latest, reason, resume_in)
