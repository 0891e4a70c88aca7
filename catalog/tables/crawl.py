"""The frontier, fetched pages and the link graph."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Index, Integer, SmallInteger, String
from sqlalchemy.schema import UniqueConstraint

from catalog.tables.base import Blob, Fingerprint, Id, LongText, Seconds, id_column, table

# The columns are described on `catalog.pages.PageRecord`.
pages = table(
    "pages",
    id_column(),
    Column("site_id", Id, ForeignKey("sites.id"), nullable=False),
    Column("key", Fingerprint, nullable=False),
    Column("url", LongText, nullable=False),
    Column("kind", String(12), nullable=False),
    Column("state", SmallInteger, nullable=False),
    Column("turn", Integer, nullable=False),
    Column("shape", Fingerprint, nullable=False),
    Column("family", Fingerprint, nullable=False),
    Column("feeder", Fingerprint, nullable=False),
    Column("barren", SmallInteger, nullable=False),
    Column("anchors", LongText, nullable=False),
    Column("lap", Integer, nullable=False),
    Column("listed_lap", Integer, nullable=False),
    Column("fetched_at", Seconds),
    Column("revisit_seconds", Integer, nullable=False),
    Column("etag", LongText),
    Column("last_modified", LongText),
    Column("content", Fingerprint),
    Column("gist", Fingerprint),
    Column("offers", Integer, nullable=False),
    Column("fields", Integer, nullable=False),
    Column("original_id", Id),
    Column("symptom", String(20)),
    Column("held_since", Seconds),
    Column("authority", Double, nullable=False),
    Column("signalled", Fingerprint),
    UniqueConstraint("site_id", "key"),
    Index(None, "site_id", "state", "turn"),
    Index(None, "original_id"),
)


def _page_id() -> Column[int]:
    return Column("page_id", Id, ForeignKey("pages.id"), primary_key=True, autoincrement=False)


snapshots = table(
    "snapshots",
    _page_id(),
    Column("url", LongText, nullable=False),  # after redirects
    Column("size", Integer, nullable=False),
    Column("stored_size", Integer, nullable=False),
    Column("fetched_at", Seconds, nullable=False),
    Column("source", Blob, nullable=False),  # UTF-8, Zstandard
)

links = table(
    "links",
    _page_id(),
    Column("targets", Blob, nullable=False),  # their keys, as little-endian 64-bit integers
)

likenesses = table(
    "likenesses",
    _page_id(),
    Column("content", Fingerprint, nullable=False, index=True),
    Column("identity", Fingerprint, nullable=False, index=True),
    Column("sketch", Blob, nullable=False),
)

crawl_states = table(
    "crawl_states",
    Column("site_id", Id, ForeignKey("sites.id"), primary_key=True, autoincrement=False),
    Column("state", JSON, nullable=False),
)
