"""What is known of each URL of a site, and the saved source of product pages."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, insert, select, update

from catalog.database import in_chunks
from catalog.tables.crawl import crawl_states, likenesses, links, pages, snapshots
from catalog.tables.products import offers
from catalog.upsert import put_rows

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# `gone` once offered products and `dead` never did. `specs` is the second page of a product.
Kind = Literal[
    "unknown", "product", "duplicate", "specs", "list", "other", "sitemap", "gone", "dead"
]


class State(IntEnum):
    DONE = 0
    QUEUED = 1
    PARKED = 2  # its family of URLs has been a waste of requests in this lap
    HELD = 3  # it lost something, which a second look must confirm
    FAILED = 4  # the next run tries it again


class PageRecord(msgspec.Struct, gc=False):
    """The fields are the table's columns, in order."""

    id: int  # 0 until it is stored
    site_id: int
    key: int  # the fingerprint of `url`
    url: str
    kind: Kind = "unknown"
    state: int = State.QUEUED
    turn: int = 0  # lower is fetched sooner
    shape: int = 0  # see `crawler.shapes`
    family: int = 0
    feeder: int = 0  # the family of the page that led here
    barren: int = 0  # pages in a row that led here and showed nothing new
    anchors: str = ""  # texts of links to it, one a line
    lap: int = 0  # the last walk over the site that queued it
    listed_lap: int = 0  # the last one in which a list showed it
    fetched_at: int | None = None
    revisit_seconds: int = 0
    etag: str | None = None
    last_modified: str | None = None
    content: int | None = None  # fingerprint of the body
    gist: int | None = None  # fingerprint of its products, or else of its links
    offers: int = 0
    fields: int = 0  # one bit for each field that its products fill
    original_id: int | None = None  # of a duplicate or a spec page: the page with the offers
    symptom: str | None = None  # what it lost, while we keep the last good data
    held_since: int | None = None
    authority: float = 0.0
    signalled: int | None = None  # fingerprint of the ranking signals that its offers have


class Snapshot(NamedTuple):
    url: str
    html: str
    size: int  # bytes, uncompressed
    fetched_at: int


class Source(NamedTuple):
    """A page's HTML as it is stored."""

    url: str
    size: int
    packed: bytes

    @classmethod
    def of(cls, url: str, html: str) -> "Source":
        data = html.encode(errors="replace")
        return cls(url, len(data), zstd.compress(data, 1))


_COLUMNS = PageRecord.__struct_fields__
RECORDS = select(*(pages.c[name] for name in _COLUMNS))
_UPDATE = update(pages).where(pages.c.id == bindparam("page_id"))


def records(connection: Connection, query: Any) -> list[PageRecord]:
    """The result of a query that narrows `RECORDS`."""
    return [PageRecord(*row) for row in connection.execute(query).all()]


def by_key(connection: Connection, site_id: int, keys: Iterable[int]) -> dict[int, PageRecord]:
    of_site = RECORDS.where(pages.c.site_id == site_id)
    return {
        page.key: page
        for chunk in in_chunks(list(keys))
        for page in records(connection, of_site.where(pages.c.key.in_(chunk)))
    }


def by_id(connection: Connection, page_ids: Iterable[int]) -> dict[int, PageRecord]:
    return {
        page.id: page
        for chunk in in_chunks(list(page_ids))
        for page in records(connection, RECORDS.where(pages.c.id.in_(chunk)))
    }


def dependants(connection: Connection, page_ids: Iterable[int]) -> list[PageRecord]:
    """The duplicates and spec pages of these pages."""
    return [
        page
        for chunk in in_chunks(list(page_ids))
        for page in records(connection, RECORDS.where(pages.c.original_id.in_(chunk)))
    ]


def of_kinds(
    connection: Connection, site_id: int, kinds: Sequence[Kind], after_id: int, limit: int
) -> list[PageRecord]:
    # `+ 0` keeps the database on the primary key, instead of sorting the whole site for each call.
    wanted = (pages.c.site_id + 0 == site_id, pages.c.kind.in_(kinds), pages.c.id > after_id)
    return records(connection, RECORDS.where(*wanted).order_by(pages.c.id).limit(limit))


def add(connection: Connection, new: Sequence[PageRecord]) -> None:
    """Inserts pages, which do not learn their IDs."""
    put_rows(connection, pages, _COLUMNS[1:], [msgspec.structs.astuple(page)[1:] for page in new])


def save(connection: Connection, changed: Iterable[PageRecord], *columns: str) -> None:
    """Writes these columns of each page, or all that can change."""
    columns = columns or _COLUMNS[_COLUMNS.index("kind") :]
    values = [{"page_id": page.id} | {n: getattr(page, n) for n in columns} for page in changed]
    if values:
        connection.execute(_UPDATE, values)


def replace_details(
    connection: Connection, table: Table, details: Mapping[int, dict[str, Any] | None]
) -> None:
    """Sets each page's one row in a table keyed by page. None deletes it."""
    for chunk in in_chunks(list(details)):
        connection.execute(delete(table).where(table.c.page_id.in_(chunk)))
    if rows := [{"page_id": id, **row} for id, row in details.items() if row is not None]:
        connection.execute(insert(table), rows)


def save_snapshots(connection: Connection, sources: Mapping[int, Source | None], now: int) -> None:
    """None deletes a page's snapshot."""
    rows: dict[int, dict[str, Any] | None] = dict.fromkeys(sources)
    for id, source in sources.items():
        if source:
            sizes = {"size": source.size, "stored_size": len(source.packed)}
            rows[id] = {"url": source.url, **sizes, "fetched_at": now, "source": source.packed}
    replace_details(connection, snapshots, rows)


def snapshot(connection: Connection, page_id: int) -> Snapshot | None:
    row = connection.execute(select(snapshots).where(snapshots.c.page_id == page_id)).first()
    if row is None:
        return None
    return Snapshot(row.url, zstd.decompress(row.source).decode(), row.size, row.fetched_at)


def prune_snapshots(connection: Connection, site_id: int, before: int, most_bytes: int) -> None:
    """Drops the sources of pages not seen since `before`, then the oldest beyond `most_bytes`."""
    newest_first = (
        select(snapshots.c.page_id, snapshots.c.stored_size, pages.c.kind)
        .add_columns(pages.c.fetched_at, snapshots.c.fetched_at)
        .join(pages, pages.c.id == snapshots.c.page_id)
        .where(pages.c.site_id == site_id)
        .order_by(snapshots.c.fetched_at.desc(), snapshots.c.page_id)
    )

    def surplus() -> Iterator[int]:
        total = 0
        for id, size, kind, checked_at, saved_at in connection.execute(newest_first):
            seen_at = checked_at if kind in ("product", "specs") else saved_at
            if seen_at < before or (total := total + size) > most_bytes:
                yield id

    replace_details(connection, snapshots, dict.fromkeys(surplus()))


def backdate_offers(connection: Connection, page_ids: Iterable[int]) -> None:
    """Offers that were read from a snapshot were last seen when their page was."""
    seen_at = select(pages.c.fetched_at).where(pages.c.id == offers.c.page_id).scalar_subquery()
    for chunk in in_chunks(list(page_ids)):
        of_pages = update(offers).where(offers.c.page_id.in_(chunk))
        connection.execute(of_pages.values(checked_at=seen_at))


def forget_site(connection: Connection, site_id: int) -> None:
    of_site: ColumnElement[bool] = pages.c.site_id == site_id
    for table in (snapshots, links, likenesses):
        ids = select(pages.c.id).where(of_site)
        connection.execute(delete(table).where(table.c.page_id.in_(ids)))
    connection.execute(delete(pages).where(of_site))
    connection.execute(delete(crawl_states).where(crawl_states.c.site_id == site_id))
