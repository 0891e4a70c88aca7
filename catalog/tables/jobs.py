"""Crawls and reindexes, from request to record, and how processes keep out of each other's way."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, String

from catalog.tables.base import Id, LongText, Seconds, id_column, table

jobs = table(
    "jobs",
    id_column(),
    Column("kind", String(16), nullable=False),
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE")),
    Column("arguments", JSON, nullable=False),
    Column("state", String(16), nullable=False),
    # Set while the job runs, so that the database itself refuses two runs of the same thing.
    Column("exclusive", String(40), unique=True),
    Column("process", String(300)),  # `HOST:PID` of whoever last vouched for the running job
    Column("node", String(300)),  # the Scrapyd node that was given the job
    Column("stop_requested", Boolean, nullable=False, default=False),
    Column("stats", JSON, nullable=False),
    Column("message", LongText),
    Column("created_at", Seconds, nullable=False),
    Column("started_at", Seconds),
    Column("heartbeat_at", Seconds),
    Column("finished_at", Seconds),
    Index(None, "state"),
    Index(None, "site_id"),
)

# See `catalog.leases`.
leases = table(
    "leases",
    Column("duty", String(32), primary_key=True),
    Column("holder", String(300), nullable=False),
    Column("renewed_at", Seconds, nullable=False),
)

# Each MySQL connection's latest commit. See `catalog.backends.replay`.
receipts = table(
    "receipts",
    Column("writer", Id, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
    Column("written_at", Seconds, nullable=False),
)
