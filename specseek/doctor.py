"""Checks a data folder's settings, database, index and disk, and says what to do."""

import os
import shutil
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from catalog import clock, jobs
from catalog.credentials import has_password
from catalog.errors import UserError
from catalog.home import Home
from catalog.integrity import damage_in
from catalog.schedules import next_run
from catalog.site_status import site_statuses
from catalog.sites import all_sites
from indexer.condition import index_condition
from indexer.engines import open_engine
from indexer.results import Request
from indexer.searcher import Searcher
from webapp.proxies import proxy_test

LEAST_FREE_BYTES = 100 * 2**20
_OVERDUE_SECONDS = clock.HOUR

Level = Literal["ok", "warning", "error"]
Verdicts = Iterator[tuple[Level, str]]


class Finding(NamedTuple):
    part: str
    level: Level
    text: str


def examine() -> Iterator[Finding]:
    """A part that fails does not keep the others from being checked."""
    try:
        home = Home()
    except UserError as error:
        yield Finding("settings", "error", str(error))
        return
    checks: dict[str, Callable[[Home], Verdicts]] = {
        "settings": _settings,
        "database": _database,
        "index": _index,
        "sites": _sites,
        "disk": _disk,
    }
    failures = set()
    with home:
        for part, check in checks.items():
            try:
                yield from (Finding(part, *verdict) for verdict in check(home))
            except (UserError, OSError) as error:
                text = "Not checked, for the same cause." if str(error) in failures else str(error)
                failures.add(str(error))
                yield Finding(part, "error", text)


def _settings(home: Home) -> Verdicts:
    settings = home.settings
    next_run(settings.schedule.every, settings.schedule.time_zone, clock.now())
    proxy_test(settings.web.trusted_proxies)
    yield "ok", f"Settings and {len(home.verticals.all)} verticals are valid in {home.path}."
    if not settings.crawl.contact:
        yield "warning", "`contact` under [crawl] is empty, so a shop cannot reach you."
    if settings.web.public_url.startswith("https:") and not settings.web.trusted_proxies:
        yield "warning", "With no `trusted_proxies`, all visitors behind a proxy count as one."


def _database(home: Home) -> Verdicts:
    database = home.database
    database.wait_out_outages(0)
    with database.writing() as connection:
        is_open = has_password(connection)
    if damage := damage_in(database):
        yield "error", f"It is damaged: {damage} Restore a backup with `specseek restore`."
    else:
        yield "ok", f"{database.url} answers, and is of this version."
    if not is_open:
        yield "warning", "The console has no password yet. `specseek password` makes one."


def _index(home: Home) -> Verdicts:
    engine = open_engine(home)
    index = index_condition(home, engine)
    if index.fault:
        yield "error", index.fault
    elif not index.is_current:
        level: Level = "error" if index.stored else "warning"
        yield level, "It is missing, damaged or outdated. Run `specseek reindex`."
    elif index.pending:
        yield "warning", f"{index.pending:,} changes wait for it. A running server takes them."
    elif index.indexed != index.stored:
        counts = f"{index.indexed:,} products, and the database {index.stored:,}"
        yield "error", f"It holds {counts}. Run `specseek reindex`."
    else:
        Searcher(home, engine).search(Request())
        yield "ok", f"It holds all {index.indexed:,} products, in {_size(index.disk_bytes)}."


def _sites(home: Home) -> Verdicts:
    connection = home.database.held()
    statuses = site_statuses(connection, all_sites(connection), 0)
    complaints = [f"{each.site.name}: {each.trouble}" for each in statuses if each.trouble]
    long_ago = clock.now() - _OVERDUE_SECONDS
    due = [each.site.next_run_at for each in statuses if not each.site.paused]
    if not jobs.active(connection) and any(moment and moment < long_ago for moment in due):
        complaints.append("Crawls are overdue. `specseek run` keeps the schedule.")
    for complaint in complaints:
        yield "warning", complaint
    if not complaints:
        yield "ok", f"None of {len(statuses)} is broken or overdue."


def _disk(home: Home) -> Verdicts:
    free = shutil.disk_usage(home.path).free
    index = sum(file.stat().st_size for file in home.path.glob("index/**/*") if file.is_file())
    if not os.access(home.path, os.W_OK):
        yield "error", f"{home.path} cannot be written to."
    elif free < LEAST_FREE_BYTES:
        yield "error", f"Only {_size(free)} are free."
    elif free < 2 * index:
        yield "warning", f"{_size(free)} are free, and a reindex needs about {_size(2 * index)}."
    else:
        yield "ok", f"{_size(free)} are free."


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"
