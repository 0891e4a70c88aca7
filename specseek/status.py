"""The state of the catalogue and its sites, as text."""

from typing import Any

import msgspec

from catalog import clock
from catalog.jobs import Job
from catalog.settings.schedule import ScheduleSettings
from catalog.site_status import Status
from catalog.sites import Site
from specseek.reports import counted, errors_of, local_time, printable, table

_RUN_COLUMNS = ("pages", "products", "added", "changed", "retired", "not_modified")


def describe(status: Status) -> str:
    waiting = counted(status.pending, "change")
    heading = f"{counted(status.products, 'product')}; {waiting} waiting for the index"
    if not status.sites:
        return f"{heading}\nNo sites yet. Add one with `specseek add URL`."
    overview = [("SITE", "STATE", "OFFERS", "NEXT RUN")] + [
        (each.site.name, each.state, f"{each.offers:,}", _next_run(each.site))
        for each in status.sites
    ]
    runs = [(each.site, job) for each in status.sites for job in each.runs]
    blocks = [heading, table(overview)]
    if runs:
        columns = (name.replace("_", " ").upper() for name in _RUN_COLUMNS)
        header = ("SITE", "STARTED", "MODE", "RESULT", "SECONDS", *columns, "ERRORS")
        blocks.append(table([header, *(_run_cells(site, job) for site, job in runs)]))
    notes = [line for site, job in runs for line in _notes(site, job)]
    notes += [
        printable(f"{each.site.name}: {each.trouble}")
        for each in status.sites
        if each.trouble and all(job.message != each.trouble for job in each.runs)
    ]
    return "\n\n".join([*blocks, "\n".join(notes)]).rstrip()


def list_sites(sites: list[Site], defaults: ScheduleSettings) -> str:
    rows: list[tuple[str, ...]] = [("SITE", "URL", "SCHEDULE", "NEXT RUN", "OPTIONS")]
    for site in sites:
        schedule = " ".join(filter(None, (site.schedule or defaults.every, site.time_zone)))
        options: dict[str, Any] = msgspec.to_builtins(site.options) | {"rules": bool(site.rules)}
        shown = " ".join(
            key if value is True else f"{key}={value}"
            for key, value in options.items()
            if value is not None and value is not False and value != []
        )
        cells = (site.url, schedule, _next_run(site), shown) if site.url else ("(imported)", *"---")
        rows.append((site.name, *cells))
    return table(rows)


def _next_run(site: Site) -> str:
    if site.paused:
        return "paused"
    is_due = site.next_run_at is not None and site.next_run_at <= clock.now()
    return "due" if is_due else local_time(site.next_run_at)


def _run_cells(site: Site, job: Job) -> tuple[str, ...]:
    seconds = (job.finished_at or clock.now()) - job.started_at if job.started_at else 0
    counts = (f"{job.stats.get(name, 0):,}" for name in _RUN_COLUMNS)
    started = local_time(job.started_at)
    return site.name, started, job.mode or "", job.state, f"{seconds:,}", *counts, errors_of(job)


def _notes(site: Site, job: Job) -> list[str]:
    label = f"{site.name}, {local_time(job.started_at)}"
    shares = job.stats.get("coverage", {})
    coverage = ", ".join(f"{field} {share:.0%}" for field, share in shares.items())
    examples = (f"{kind}: {text}" for kind, text in job.stats.get("error_examples", {}).items())
    notes = (job.message, coverage and f"coverage: {coverage}", *examples)
    return [printable(f"{label}: {note}") for note in notes if note]
