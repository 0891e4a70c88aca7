"""The live offers of each source, as `status` and `import --replace` need them."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, false, func, select

from catalog.tables.products import offers

_PAGE = 5000


class Listed(NamedTuple):
    id: int
    sku: str | None
    url: str | None
    name: str


def offer_counts(connection: Connection) -> dict[int, int]:
    """By site ID."""
    query = select(offers.c.site_id, func.count()).where(offers.c.retired == false())
    return dict(connection.execute(query.group_by(offers.c.site_id)).all())


def imported_count(connection: Connection, site_id: int) -> int:
    is_imported = (
        offers.c.site_id == site_id,
        offers.c.retired == false(),
        offers.c.page_id.is_(None),
    )
    return connection.scalar(select(func.count()).where(*is_imported)) or 0


def imported_offers(connection: Connection, site_id: int) -> Iterator[list[Listed]]:
    """In pages, between which the caller may write. Crawled offers are left out."""
    query = (
        select(offers.c.id, offers.c.sku, offers.c.url, offers.c.name)
        .where(offers.c.site_id == site_id, offers.c.retired == false(), offers.c.page_id.is_(None))
        .order_by(offers.c.id)
        .limit(_PAGE)
    )
    rest = query
    while page := [Listed(*row) for row in connection.execute(rest)]:
        yield page
        rest = query.where(offers.c.id > page[-1].id)
