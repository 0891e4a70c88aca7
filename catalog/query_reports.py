"""What the query log says: which searches are made, which fail, and how fast they are."""

from typing import Any

import msgspec
from sqlalchemy import Connection, Select, case, func, select

from catalog.clock import DAY, now
from catalog.tables.admin import clicks, searches

LATENCY_EDGES_MS = (0.5, 1, 2, 5, 10, 20, 50, 100, 250, 1000)


class QueryCount(msgspec.Struct):
    query: str
    searches: int
    visitors: int
    results: int  # the most that it found
    click_through: float | None


class Day(msgspec.Struct):
    start: int  # in UTC
    searches: int = 0
    without_results: int = 0
    clicks: int = 0
    click_through: float | None = None
    mean_ms: float | None = None


class Report(msgspec.Struct):
    """Click-through is the share of a query's visitors who opened a result.

    It counts searches on the site only, as a program that calls the API sends no clicks.
    """

    searches: int
    without_results: int
    clicks: int
    click_through: float | None
    median_ms: float | None
    p95_ms: float | None
    latencies: list[int]  # searches up to each of `LATENCY_EDGES_MS`, then the slower ones
    days: list[Day]
    top: list[QueryCount]
    no_results: list[QueryCount]
    no_clicks: list[QueryCount]


def report(connection: Connection, days: int, limit: int = 20) -> Report:
    since = (now() // DAY - days + 1) * DAY
    by_day, click_through = _days(connection, since, days)
    timings = _timings(connection, since)
    latencies = [0] * (len(LATENCY_EDGES_MS) + 1)
    for milliseconds, count in timings:
        latencies[sum(milliseconds > edge for edge in LATENCY_EDGES_MS)] += count
    top, no_results, no_clicks = _queries(connection, since, limit)
    return Report(
        searches=sum(day.searches for day in by_day),
        without_results=sum(day.without_results for day in by_day),
        clicks=sum(day.clicks for day in by_day),
        click_through=click_through,
        median_ms=_percentile(timings, 0.5),
        p95_ms=_percentile(timings, 0.95),
        latencies=latencies,
        days=by_day,
        top=top,
        no_results=no_results,
        no_clicks=no_clicks,
    )


def _days(connection: Connection, since: int, count: int) -> tuple[list[Day], float | None]:
    days = {start: Day(start) for start in range(since, since + count * DAY, DAY)}
    empty = func.count(case((searches.c.total == 0, 1)))
    totals = _by_day(searches, since, func.count(), empty, func.avg(searches.c.microseconds))
    for start, searched, without_results, mean in connection.execute(totals):
        if day := days.get(start):
            day.searches, day.without_results = searched, without_results
            day.mean_ms = round(float(mean) / 1000, 2)
    for start, clicked in connection.execute(_by_day(clicks, since, func.count())):
        if day := days.get(start):
            day.clicks = clicked
    askers = _askers_by_day(connection, searches, since, searches.c.on_site)
    clickers = _askers_by_day(connection, clicks, since)
    for start, day in days.items():
        day.click_through = _share(clickers.get(start, 0), askers.get(start, 0))
    return list(days.values()), _share(sum(clickers.values()), sum(askers.values()))


def _by_day(table: Any, since: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    start = (table.c.made_at - table.c.made_at % DAY).label("start")
    return select(start, *columns).where(table.c.made_at >= since).group_by("start")


def _askers_by_day(connection: Connection, table: Any, since: int, *only: Any) -> dict[int, int]:
    """A visitor counts once a day for each query."""
    pairs = _by_day(table, since).where(*only).group_by(table.c.query, table.c.visitor).subquery()
    counts = connection.execute(select(pairs.c.start, func.count()).group_by(pairs.c.start))
    return dict(counts.all())


def _queries(connection: Connection, since: int, limit: int) -> list[list[QueryCount]]:
    """The top queries, those with no results and those with no clicks, by their visitors."""
    clicking = select(clicks.c.query, func.count(clicks.c.visitor.distinct()))
    clicking = clicking.where(clicks.c.made_at >= since).group_by(clicks.c.query)
    clickers: dict[str, int] = dict(connection.execute(clicking).all())
    visitors = func.count(searches.c.visitor.distinct())
    on_site = func.count(case((searches.c.on_site, searches.c.visitor)).distinct())
    asked = (
        select(searches.c.query, func.count(), visitors, func.max(searches.c.total), on_site)
        .where(searches.c.made_at >= since)
        .group_by(searches.c.query)
        .order_by(visitors.desc(), func.count().desc(), searches.c.query)
    )
    lists: list[list[QueryCount]] = [[], [], []]
    for query, times, people, results, shoppers in connection.execute(asked):
        rate = _share(clickers.get(query, 0), shoppers)
        for entries, belongs in zip(lists, (True, not results, results and rate == 0), strict=True):
            if belongs and len(entries) < limit:
                entries.append(QueryCount(query, times, people, results, rate))
    return lists


def _timings(connection: Connection, since: int) -> list[tuple[float, int]]:
    """How many searches took each time, rounded up to a tenth of a millisecond."""
    tenths = (searches.c.microseconds // 100).label("tenths")
    counts = select(tenths, func.count()).where(searches.c.made_at >= since).group_by("tenths")
    return sorted(((int(each) + 1) / 10, count) for each, count in connection.execute(counts))


def _percentile(timings: list[tuple[float, int]], share: float) -> float | None:
    left = share * sum(count for _, count in timings)
    for milliseconds, count in timings:
        if (left := left - count) <= 0:
            return milliseconds
    return None


def _share(part: int, whole: int) -> float | None:
    return round(min(part / whole, 1), 3) if whole else None
