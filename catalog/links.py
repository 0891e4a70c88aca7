"""The link graph of a site, one row for each page with links."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sqlalchemy import Connection, select

from catalog.pages import replace_details
from catalog.tables.crawl import links, pages

_BATCH = 1000


def save_links(connection: Connection, targets: Mapping[int, Sequence[int]]) -> None:
    """`targets` maps a page's ID to the keys of the pages that it links to."""
    rows = {
        id: {"targets": struct.pack(f"<{len(keys)}q", *keys)} if keys else None
        for id, keys in targets.items()
    }
    replace_details(connection, links, rows)


def live_keys(connection: Connection, site_id: int) -> Iterable[int]:
    """The keys of the pages that were fetched and exist: the nodes of the graph."""
    is_live = pages.c.kind.not_in(("unknown", "dead", "gone", "sitemap"))
    query = select(pages.c.key).where(pages.c.site_id == site_id, is_live)
    return connection.scalars(query.execution_options(yield_per=_BATCH))


def packed_links(connection: Connection, site_id: int) -> Iterator[Sequence[tuple[int, bytes]]]:
    """Batches of a page's key with its targets' keys, as little-endian 64-bit integers."""
    query = select(pages.c.key, links.c.targets).join(pages, pages.c.id == links.c.page_id)
    query = query.where(pages.c.site_id == site_id).execution_options(yield_per=_BATCH)
    for batch in connection.execute(query).partitions():
        yield [(key, targets) for key, targets in batch]
