"""Shoppers' reports of dead links. A report only asks for a recheck, and retires nothing."""

from typing import NamedTuple

from sqlalchemy import Connection, Select, func, insert, select

from catalog import jobs, sites
from catalog.clock import HOUR, now
from catalog.home import Home
from catalog.tables.admin import link_reports
from catalog.tables.products import offers
from catalog.tables.sites import sites as site_table

# Within an hour. They keep visitors from using us to send traffic to a shop.
MOST_BY_ONE_VISITOR = 10
MOST_IN_ALL = 200


class Reported(NamedTuple):
    product_id: int
    name: str
    source: str
    reports: int
    latest_at: int
    rechecked: bool
    retired: bool


def report_dead_link(home: Home, offer_id: int, visitor: int) -> bool:
    """False if it is past a limit. Only a crawled offer is rechecked, and once an hour."""
    lately = select(func.count()).where(link_reports.c.made_at > now() - HOUR)
    own = lately.where(link_reports.c.visitor == visitor)
    reader = home.database.held()
    if _count(reader, own) >= MOST_BY_ONE_VISITOR or _count(reader, lately) >= MOST_IN_ALL:
        return False
    with home.database.writing() as connection:
        offer = connection.execute(select(offers).filter_by(id=offer_id)).one()
        site = sites.site_by_id(connection, offer.site_id)
        rechecked = bool(offer.url and offer.page_id and site.url and not site.paused)
        if rechecked and not _count(connection, lately.where(link_reports.c.offer_id == offer_id)):
            jobs.request(connection, "crawl", site.id, {"mode": "push", "urls": [offer.url]})
        values = {"offer_id": offer_id, "visitor": visitor, "rechecked": rechecked}
        connection.execute(insert(link_reports).values(**values, made_at=now()))
    return True


def reported_links(connection: Connection, limit: int) -> list[Reported]:
    """The latest first."""
    reports = link_reports.c
    latest = func.max(reports.made_at).label("latest_at")
    by_offer = select(
        reports.offer_id,
        func.count(reports.visitor.distinct()).label("reports"),
        latest,
        func.max(reports.rechecked).label("rechecked"),
    )
    found = by_offer.group_by(reports.offer_id).order_by(latest.desc()).limit(limit).subquery()
    about = (offers.c.product_id, offers.c.name, site_table.c.name)
    query = (
        select(*about, found.c.reports, found.c.latest_at, found.c.rechecked, offers.c.retired)
        .join_from(found, offers, offers.c.id == found.c.offer_id)
        .join(site_table, site_table.c.id == offers.c.site_id)
        .order_by(found.c.latest_at.desc())
    )
    return [Reported(*row) for row in connection.execute(query)]


def _count(connection: Connection, query: Select[int]) -> int:
    return connection.execute(query).scalar_one()
