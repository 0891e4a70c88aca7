"""Credentials, the console's work, the query log, and what is learned from it."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, String

from catalog.tables.base import Blob, Id, Seconds, id_column, table

LONGEST_LOGGED_QUERY = 100

# The password's hash, and the key that turns addresses into visitor numbers.
admin_secrets = table(
    "admin_secrets",
    Column("name", String(32), primary_key=True),
    Column("secret", String(255), nullable=False),
)

admin_sessions = table(
    "admin_sessions",
    Column("digest", String(64), primary_key=True),
    Column("expires_at", Seconds, nullable=False),
)

login_attempts = table(
    "login_attempts",
    id_column(),
    Column("visitor", Integer, nullable=False),
    Column("made_at", Seconds, nullable=False),
)

api_tokens = table(
    "api_tokens",
    id_column(),
    Column("name", String(100), nullable=False, unique=True),
    Column("digest", String(64), nullable=False, unique=True),
    Column("scopes", JSON, nullable=False),
    Column("created_at", Seconds, nullable=False),
    Column("used_at", Seconds),
)

# Pages that the console wants fetched and read. A web worker must not wait for a shop.
previews = table(
    "previews",
    id_column(),
    Column("state", String(16), nullable=False),
    Column("question", Blob, nullable=False),  # JSON, as `answer`; MySQL's type would reorder it
    Column("answer", Blob),
    Column("created_at", Seconds, nullable=False),
)

# The sites that the webhook has reported as broken, and not yet as mended.
alerts = table(
    "alerts",
    Column("site_id", Id, ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
)

link_reports = table(
    "link_reports",
    id_column(),
    Column("offer_id", Id, nullable=False),
    Column("visitor", Integer, nullable=False),
    Column("made_at", Seconds, nullable=False),
    Column("rechecked", Boolean, nullable=False),
    Index(None, "made_at"),
)

# With no index but its key, since each costs every search something and reports read it all.
searches = table(
    "searches",
    id_column(),
    Column("made_at", Seconds, nullable=False),
    Column("query", String(LONGEST_LOGGED_QUERY), nullable=False),
    Column("visitor", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("microseconds", Integer, nullable=False),
    Column("on_site", Boolean, nullable=False),  # and not through the API
)

clicks = table(
    "clicks",
    id_column(),
    Column("made_at", Seconds, nullable=False),
    Column("query", String(LONGEST_LOGGED_QUERY), nullable=False),
    Column("visitor", Integer, nullable=False),
    Column("product_id", Id, nullable=False),
    Column("position", Integer, nullable=False),  # from 1
)

# One row. It gets a new ID whenever it changes, by which web workers notice.
lessons = table("lessons", id_column(), Column("packed", Blob, nullable=False))

popularity = table(
    "popularity",
    Column("product_id", Id, primary_key=True, autoincrement=False),
    Column("share", Double, nullable=False),
)
