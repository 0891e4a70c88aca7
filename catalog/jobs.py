"""Crawls and reindexes, from the request to the record of how they went."""

import os
import socket
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from sqlalchemy import Connection, Select, case, delete, func, insert, select, update

from catalog import clock
from catalog.errors import UserError
from catalog.tables.jobs import jobs
from catalog.tables.sites import sites

Kind = Literal["crawl", "reindex"]
State = Literal["queued", "running", "done", "failed", "stopped"]

LONGEST_POSTPONEMENT = 7 * clock.DAY
MOST_JOINED_URLS = 1000
_ACTIVE = ("queued", "running")
# How far a process's recorded start may lie from the wall clock.
_CLOCK_SLACK_SECONDS = 10


class Job(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    kind: Kind
    site_id: int | None
    arguments: dict[str, Any]  # of a crawl: `mode`, and for a push `urls`
    state: State
    process: str | None
    node: str | None
    stop_requested: bool
    stats: dict[str, Any]
    message: str | None
    created_at: int
    started_at: int | None
    heartbeat_at: int | None
    finished_at: int | None

    @property
    def is_active(self) -> bool:
        return self.state in _ACTIVE

    @property
    def mode(self) -> str | None:
        return self.arguments.get("mode")

    @property
    def covers_site(self) -> bool:
        """Whether it is a run of the whole site, which is what a schedule asks for."""
        return self.mode in ("full", "incremental")

    @property
    def was_interrupted(self) -> bool:
        """Whether a shutdown ended it, and not the operator."""
        return self.state == "stopped" and not self.stop_requested

    @property
    def was_taken_back(self) -> bool:
        """Whether its node was lost, and a job like it was queued in its place."""
        return bool(self.stats.get("taken_back"))


def request(
    connection: Connection,
    kind: Kind,
    site_id: int | None = None,
    arguments: Mapping[str, Any] | None = None,
) -> Job:
    """Queues a job, or returns a waiting one that does the same or can take a push's URLs too."""
    arguments = dict(arguments or {})
    waiting = select(jobs).where(
        jobs.c.state == "queued", jobs.c.kind == kind, jobs.c.site_id == site_id
    )
    for job in _all(connection, waiting):
        if job.arguments == arguments:
            return job
        if job.mode == arguments.get("mode") == "push":  # starting a crawler costs more than a URL
            urls = list(dict.fromkeys([*job.arguments["urls"], *arguments["urls"]]))
            if len(urls) <= MOST_JOINED_URLS:
                joined = update(jobs).values(arguments=job.arguments | {"urls": urls})
                connection.execute(joined.where(jobs.c.id == job.id))
                return get(connection, job.id)
    values = {"kind": kind, "site_id": site_id, "arguments": arguments, "stats": {}}
    added = connection.execute(
        insert(jobs).values(**values, state="queued", created_at=clock.now())
    )
    assert added.inserted_primary_key is not None
    return get(connection, added.inserted_primary_key[0])


def start(connection: Connection, job_id: int) -> bool:
    """False if the job is no longer queued, or one of the same kind and site is running."""
    job = get(connection, job_id)
    exclusive = f"{job.kind}:{job.site_id}"
    for rival in _all(connection, select(jobs).where(jobs.c.exclusive == exclusive)):
        if not has_died(rival):
            return False
        abandon(connection, rival, "Its process ended unexpectedly.")
    now = clock.now()
    claim = update(jobs).where(jobs.c.id == job_id, jobs.c.state == "queued")
    claim = claim.values(state="running", exclusive=exclusive, process=this_process())
    return connection.execute(claim.values(started_at=now, heartbeat_at=now)).rowcount == 1


def assign(connection: Connection, job_id: int, node: str) -> Job:
    """Records the Scrapyd node that is about to be given a started job."""
    connection.execute(update(jobs).where(jobs.c.id == job_id).values(node=node))
    return get(connection, job_id)


def start_now(
    connection: Connection, kind: Kind, site_id: int | None, arguments: Mapping[str, Any]
) -> Job | None:
    """Requests and starts a job in one step, so no scheduler takes it. None if it must wait."""
    waiting = {job.id for job in active(connection)}
    job = request(connection, kind, site_id, arguments)
    if start(connection, job.id):
        return get(connection, job.id)
    if job.id not in waiting:
        connection.execute(delete(jobs).where(jobs.c.id == job.id))
    return None


def heartbeat(connection: Connection, job_id: int, stats: Mapping[str, Any]) -> bool:
    """Says that this process is at work on the job. False means: stop now."""
    beat = update(jobs).where(jobs.c.id == job_id, jobs.c.state == "running")
    beat = beat.values(stats=dict(stats), heartbeat_at=clock.now(), process=this_process())
    if not connection.execute(beat).rowcount:
        return False
    return not connection.scalar(select(jobs.c.stop_requested).where(jobs.c.id == job_id))


def finish(
    connection: Connection,
    job_id: int,
    state: State,
    stats: Mapping[str, Any],
    message: str | None = None,
) -> None:
    """The first verdict stands. A `retry_at` among the stats moves the site's next run."""
    now = clock.now()
    ending = update(jobs).where(jobs.c.id == job_id, jobs.c.state.in_(_ACTIVE))
    ending = ending.values(state=state, stats=dict(stats), message=message, exclusive=None)
    if connection.execute(ending.values(finished_at=now)).rowcount and stats.get("retry_at"):
        retry_at = min(int(stats["retry_at"]), now + LONGEST_POSTPONEMENT)
        connection.execute(
            update(sites)
            .where(sites.c.id == get(connection, job_id).site_id)
            .values(
                retry_at=retry_at, next_run_at=case((sites.c.next_run_at.is_not(None), retry_at))
            )
        )


def abandon(connection: Connection, job: Job, reason: str, resume_in: int = 0) -> None:
    """Fails a job whose process cannot, and has a scheduled site resumed after `resume_in`."""
    finish(connection, job.id, "stopped" if job.stop_requested else "failed", job.stats, reason)
    if not job.stop_requested:
        resume_later(connection, job, resume_in)


def take_back(connection: Connection, job: Job, reason: str) -> None:
    """Ends a job whose node is gone, and queues one like it, which goes on from the frontier.

    A new job, so that the old crawler is told to stop if it turns out to be alive.
    """
    if job.stop_requested:
        finish(connection, job.id, "stopped", job.stats, reason)
    elif (job.is_active or job.was_interrupted) and not job.was_taken_back:
        stats = job.stats | {"taken_back": True}
        finish(connection, job.id, "failed", stats, reason)
        connection.execute(update(jobs).where(jobs.c.id == job.id).values(stats=stats))
        request(connection, job.kind, job.site_id, job.arguments)


def resume_later(connection: Connection, job: Job, seconds: int) -> None:
    if job.covers_site:
        moment = clock.now() + seconds
        is_later = (sites.c.id == job.site_id, sites.c.next_run_at > moment)
        connection.execute(update(sites).where(*is_later).values(next_run_at=moment))


def request_stop(connection: Connection, job_id: int) -> None:
    """A queued job ends at once, and a running one at its next heartbeat."""
    asked = update(jobs).where(jobs.c.id == job_id).values(stop_requested=True)
    connection.execute(asked.where(jobs.c.state == "running"))
    connection.execute(
        asked.where(jobs.c.state == "queued").values(state="stopped", finished_at=clock.now())
    )


def find(connection: Connection, id: int) -> Job | None:
    """None once the job's site has been removed."""
    return next(iter(_all(connection, select(jobs).where(jobs.c.id == id))), None)


def get(connection: Connection, id: int) -> Job:
    if job := find(connection, id):
        return job
    raise UserError(f"There is no job with the ID {id}.")


def active(connection: Connection) -> list[Job]:
    """Queued and running jobs, oldest first."""
    return _all(connection, select(jobs).where(jobs.c.state.in_(_ACTIVE)).order_by(jobs.c.id))


def recent(connection: Connection, site_id: int | None = None, limit: int = 20) -> list[Job]:
    """Newest first."""
    query = select(jobs).order_by(jobs.c.id.desc()).limit(limit)
    return _all(connection, query if site_id is None else query.where(jobs.c.site_id == site_id))


def last_started(connection: Connection, site_id: int, *modes: str) -> int | None:
    """When the latest run in one of these modes began, among those that ended well."""
    latest: int | None = connection.scalar(
        select(func.max(jobs.c.started_at)).where(
            jobs.c.site_id == site_id,
            jobs.c.state == "done",
            jobs.c.arguments["mode"].as_string().in_(modes),
        )
    )
    return latest


def forget_before(connection: Connection, moment: int) -> None:
    connection.execute(delete(jobs).where(jobs.c.finished_at < moment))


def has_died(job: Job) -> bool:
    """Whether a running job's process is known to be gone. Of a node's job, ask the node."""
    return not job.node and is_gone(job.process or "", job.heartbeat_at or 0)


def is_gone(process_name: str, seen_at: int) -> bool:
    """Whether a process is known to have ended. Only its own machine can know."""
    import psutil

    host, _, pid = process_name.rpartition(":")
    if host != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(pid))
        is_reused = process.create_time() > seen_at + _CLOCK_SLACK_SECONDS
        return bool(is_reused or process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def this_process() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _all(connection: Connection, query: Select[Any]) -> list[Job]:
    return [msgspec.convert(row, Job, from_attributes=True) for row in connection.execute(query)]
