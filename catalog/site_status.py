"""How each site is doing, for the console, `specseek status`, the metrics and the webhook."""

import msgspec
from sqlalchemy import Connection, delete, select

from catalog import clock, jobs, pending
from catalog.jobs import Job
from catalog.products import product_count
from catalog.sites import Site
from catalog.sources import offer_counts
from catalog.tables.admin import alerts
from catalog.upsert import upsert

_RUNS_JUDGED = 100  # enough to see past a day of pushes


class SiteStatus(msgspec.Struct):
    site: Site
    state: str
    offers: int
    runs: list[Job]  # newest first
    trouble: str | None  # why its last whole run left it broken


class Status(msgspec.Struct):
    products: int
    pending: int  # changes that the index has yet to take
    sites: list[SiteStatus]


def read_status(connection: Connection, sites: list[Site], runs: int) -> Status:
    statuses = site_statuses(connection, sites, runs)
    return Status(product_count(connection), pending.count(connection), statuses)


def site_statuses(connection: Connection, sites: list[Site], runs: int) -> list[SiteStatus]:
    offers = offer_counts(connection)
    active = jobs.active(connection)
    statuses = []
    for site in sites:
        recent = jobs.recent(connection, site.id, max(runs, _RUNS_JUDGED))
        state = _state(site, [job for job in active if job.site_id == site.id], recent)
        count = offers.get(site.id, 0)
        statuses.append(SiteStatus(site, state, count, recent[:runs], _trouble(recent, count)))
    return statuses


def alerted_sites(connection: Connection) -> set[int]:
    return set(connection.scalars(select(alerts.c.site_id)))


def set_alerted(connection: Connection, site_id: int, is_alerted: bool) -> None:
    if is_alerted:
        upsert(connection, alerts, [{"site_id": site_id}])
    else:
        connection.execute(delete(alerts).filter_by(site_id=site_id))


def _trouble(recent: list[Job], offers: int) -> str | None:
    """The crawler itself fails a run that meets an outage, a block page or an emptied field."""
    verdicts = (job for job in recent if job.covers_site and job.state in ("done", "failed"))
    if (last := next(verdicts, None)) is None:
        return None
    if last.state == "failed":
        return last.message or "Its last run failed."
    return None if offers or last.stats.get("products") else "Its last run found no products."


def _state(site: Site, active: list[Job], recent: list[Job]) -> str:
    running = [job for job in active if job.state == "running"]
    conditions = {
        "interrupted": any(map(jobs.has_died, running)),
        "running": running,
        "queued": active,
        "imported": site.url is None,
        "paused": site.paused,
        "postponed": (site.retry_at or 0) > clock.now(),
        "down": site.down_since,
        "new": not recent,
    }
    holding = next((name for name, holds in conditions.items() if holds), None)
    return holding or ("ok" if recent[0].state == "done" else recent[0].state)
