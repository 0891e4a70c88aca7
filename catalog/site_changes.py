"""What an operator does to a site, from the command line or the admin console."""

import time
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from catalog import clock, curation, jobs, sites
from catalog.errors import UserError
from catalog.home import Home
from catalog.jobs import Job
from catalog.sites import Site, SiteOptions

_STOP_WAIT_SECONDS = 30
_POLL_SECONDS = 0.1


def register(
    home: Home,
    url: str,
    name: str | None = None,
    *,
    rules: str = "",
    options: SiteOptions | None = None,
    schedule: str | None = None,
    time_zone: str | None = None,
) -> Site:
    """Adds a site. Only one that is at a private address now may ever be crawled at one."""
    options = replace(options or SiteOptions(), private=_is_private(url))
    with home.database.writing() as connection:
        return sites.add_site(
            connection,
            url,
            name,
            rules=rules,
            options=options,
            schedule=schedule,
            time_zone=time_zone,
        )


def change(home: Home, site: Site, **changes: Any) -> Site:
    """Takes any of `name`, `url`, `rules`, `options`, `schedule` and `time_zone`."""
    if "url" in changes:
        options = changes.get("options", site.options)
        changes["options"] = replace(options, private=_is_private(changes["url"]))
    with home.database.writing() as connection:
        changed = sites.update_site(connection, site.id, **changes)
        if changed.name != site.name:
            from catalog.store import refresh_site

            curation.follow_site(connection, site.name, changed.name)
            refresh_site(home, connection, site.id)
        if changed.url is None or not changes.keys() & {"url", "schedule", "time_zone"}:
            return changed
        last = jobs.last_started(connection, site.id, "full", "incremental")
        next_run_at = changed.run_after(last or clock.now(), home.settings.schedule)
        if next_run_at is not None and (last is None or changed.url != site.url):
            next_run_at = clock.now()
        return sites.update_site(connection, site.id, next_run_at=next_run_at)


def pause(home: Home, site: Site) -> None:
    """Stops its runs and schedules no more. Its products stay searchable."""
    with home.database.writing() as connection:
        sites.update_site(connection, site.id, paused=True)
    stop(home, site)


def resume(home: Home, site: Site) -> Site:
    with home.database.writing() as connection:
        return sites.update_site(connection, site.id, paused=False)


def request_crawl(home: Home, site: Site, mode: str) -> Job:
    """Queues a run for a server's scheduler, and ends a pause."""
    if mode not in ("full", "incremental"):
        raise UserError("A crawl is `full` or `incremental`.")
    with home.database.writing() as connection:
        sites.update_site(connection, crawlable(site).id, paused=False)
        return jobs.request(connection, "crawl", site.id, {"mode": mode})


def stop(home: Home, site: Site) -> list[Job]:
    """Asks the site's queued and running jobs to stop, and returns them."""
    with home.database.writing() as connection:
        active = [job for job in jobs.active(connection) if job.site_id == site.id]
        for job in active:
            jobs.request_stop(connection, job.id)
            if job.state == "running" and jobs.has_died(job):
                jobs.finish(connection, job.id, "stopped", job.stats)
    return active


def halt(home: Home, site: Site) -> None:
    """Pauses the site, and waits until its crawl has ended."""
    pause(home, site)
    deadline = time.monotonic() + _STOP_WAIT_SECONDS
    while stop(home, site):
        if time.monotonic() > deadline:
            raise UserError(f"The crawl of {site.name} has not stopped yet. Try again.")
        time.sleep(_POLL_SECONDS)


def remove(home: Home, site: Site) -> None:
    """Deletes the site with its offers, pages and runs."""
    from catalog.pages import forget_site
    from catalog.store import remove_site_offers

    halt(home, site)
    with home.database.writing() as connection:
        remove_site_offers(home, connection, site.id)
        forget_site(connection, site.id)
        curation.follow_site(connection, site.name, None)
        sites.delete_site(connection, site.id)


def crawlable(site: Site) -> Site:
    if site.url is None:
        raise UserError(f"{site.name} is an imported source, with no address to crawl.")
    return site


def _is_private(url: str) -> bool:
    from catalog.urls import is_private_host

    return is_private_host(urlsplit(sites.start_url(url)).hostname or "")
