"""Create the tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mariadb").with_variant(mysql.LONGTEXT(), "mysql")
BLOB = (
    sa.LargeBinary()
    .with_variant(mysql.LONGBLOB(), "mariadb")
    .with_variant(mysql.LONGBLOB(), "mysql")
)
OPTIONS: dict[str, Any] = {
    "mariadb_charset": "utf8mb4",
    "mariadb_collate": "utf8mb4_bin",
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
    "sqlite_autoincrement": True,
}


def upgrade() -> None:
    op.create_table(
        "admin_secrets",
        sa.Column("name", sa.String(length=32), nullable=False),
        sa.Column("secret", sa.String(length=255), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_admin_secrets"),
        **OPTIONS,
    )
    op.create_table(
        "admin_sessions",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_admin_sessions"),
        **OPTIONS,
    )
    op.create_table(
        "api_tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("scopes", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("used_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_api_tokens"),
        sa.UniqueConstraint("digest", name="uq_api_tokens_digest"),
        sa.UniqueConstraint("name", name="uq_api_tokens_name"),
        **OPTIONS,
    )
    op.create_table(
        "brand_spellings",
        sa.Column("brand_key", ID, autoincrement=False, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("brand_key", name="pk_brand_spellings"),
        **OPTIONS,
    )
    op.create_table(
        "clicks",
        sa.Column("id", ID, nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("query", sa.String(length=100), nullable=False),
        sa.Column("visitor", sa.Integer(), nullable=False),
        sa.Column("product_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_clicks"),
        **OPTIONS,
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.String(length=32), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_counters"),
        **OPTIONS,
    )
    op.create_table(
        "curation",
        sa.Column("id", ID, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("subject", TEXT, nullable=False),
        sa.Column("target", TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_curation"),
        **OPTIONS,
    )
    op.create_table(
        "images",
        sa.Column("key", sa.String(length=32), nullable=False),
        sa.Column("webp", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("key", name="pk_images"),
        **OPTIONS,
    )
    op.create_table(
        "indexables",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("packed", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_indexables"),
        **OPTIONS,
    )
    op.create_table(
        "leases",
        sa.Column("duty", sa.String(length=32), nullable=False),
        sa.Column("holder", sa.String(length=300), nullable=False),
        sa.Column("renewed_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("duty", name="pk_leases"),
        **OPTIONS,
    )
    op.create_table(
        "lessons",
        sa.Column("id", ID, nullable=False),
        sa.Column("packed", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_lessons"),
        **OPTIONS,
    )
    op.create_table(
        "link_reports",
        sa.Column("id", ID, nullable=False),
        sa.Column("offer_id", ID, nullable=False),
        sa.Column("visitor", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("rechecked", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_link_reports"),
        **OPTIONS,
    )
    op.create_index("ix_link_reports_made_at", "link_reports", ["made_at"])

    op.create_table(
        "login_attempts",
        sa.Column("id", ID, nullable=False),
        sa.Column("visitor", sa.Integer(), nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_login_attempts"),
        **OPTIONS,
    )
    op.create_table(
        "match_blocks",
        sa.Column("block_key", ID, autoincrement=False, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("members", BLOB, nullable=True),
        sa.PrimaryKeyConstraint("block_key", name="pk_match_blocks"),
        **OPTIONS,
    )
    op.create_table(
        "match_decisions",
        sa.Column("low_id", ID, nullable=False),
        sa.Column("high_id", ID, nullable=False),
        sa.Column("together", sa.Boolean(), nullable=False),
        sa.Column("decided_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("low_id", "high_id", name="pk_match_decisions"),
        **OPTIONS,
    )
    op.create_index("ix_match_decisions_high_id", "match_decisions", ["high_id"])

    op.create_table(
        "match_links",
        sa.Column("low_id", ID, nullable=False),
        sa.Column("high_id", ID, nullable=False),
        sa.Column("score", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("low_id", "high_id", name="pk_match_links"),
        **OPTIONS,
    )
    op.create_index("ix_match_links_high_id", "match_links", ["high_id"])

    op.create_table(
        "match_traits",
        sa.Column("offer_id", ID, autoincrement=False, nullable=False),
        sa.Column("packed", BLOB, nullable=False),
        sa.PrimaryKeyConstraint("offer_id", name="pk_match_traits"),
        **OPTIONS,
    )
    op.create_table(
        "page_notes",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("authority", sa.Double(), nullable=True),
        sa.Column("penalty", sa.Double(), nullable=True),
        sa.Column("anchor_text", TEXT, nullable=True),
        sa.Column("document_text", TEXT, nullable=True),
        sa.Column("fallback_urls", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("page_id", name="pk_page_notes"),
        **OPTIONS,
    )
    op.create_table(
        "pending",
        sa.Column("id", ID, nullable=False),
        sa.Column("product_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pending"),
        **OPTIONS,
    )
    op.create_table(
        "popularity",
        sa.Column("product_id", ID, autoincrement=False, nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("product_id", name="pk_popularity"),
        **OPTIONS,
    )
    op.create_table(
        "previews",
        sa.Column("id", ID, nullable=False),
        sa.Column("state", sa.String(length=16), nullable=False),
        sa.Column("question", BLOB, nullable=False),
        sa.Column("answer", BLOB, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_previews"),
        **OPTIONS,
    )
    op.create_table(
        "products",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("merged_into", ID, nullable=True),
        sa.Column("is_live", sa.Boolean(), nullable=False),
        sa.Column("family", sa.BigInteger(), nullable=True),
        sa.Column("digest", sa.BigInteger(), nullable=True),
        sa.Column("dropped_at", sa.BigInteger(), nullable=True),
        sa.Column("card", BLOB, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_products"),
        **OPTIONS,
    )
    op.create_index("ix_products_dropped_at", "products", ["dropped_at"])
    op.create_index("ix_products_family", "products", ["family"])
    op.create_index("ix_products_is_live", "products", ["is_live"])

    op.create_table(
        "receipts",
        sa.Column("writer", ID, autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("written_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("writer", name="pk_receipts"),
        **OPTIONS,
    )
    op.create_table(
        "searches",
        sa.Column("id", ID, nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("query", sa.String(length=100), nullable=False),
        sa.Column("visitor", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.Column("microseconds", sa.Integer(), nullable=False),
        sa.Column("on_site", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_searches"),
        **OPTIONS,
    )
    op.create_table(
        "sites",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("url", TEXT, nullable=True),
        sa.Column("rules", TEXT, nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("schedule", sa.String(length=100), nullable=True),
        sa.Column("time_zone", sa.String(length=64), nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("next_run_at", sa.BigInteger(), nullable=True),
        sa.Column("retry_at", sa.BigInteger(), nullable=True),
        sa.Column("down_since", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sites"),
        sa.UniqueConstraint("name", name="uq_sites_name"),
        **OPTIONS,
    )
    op.create_table(
        "alerts",
        sa.Column("site_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name="fk_alerts_site_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("site_id", name="pk_alerts"),
        **OPTIONS,
    )
    op.create_table(
        "crawl_states",
        sa.Column("site_id", ID, autoincrement=False, nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_crawl_states_site_id"),
        sa.PrimaryKeyConstraint("site_id", name="pk_crawl_states"),
        **OPTIONS,
    )
    op.create_table(
        "jobs",
        sa.Column("id", ID, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("site_id", ID, nullable=True),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(length=16), nullable=False),
        sa.Column("exclusive", sa.String(length=40), nullable=True),
        sa.Column("process", sa.String(length=300), nullable=True),
        sa.Column("node", sa.String(length=300), nullable=True),
        sa.Column("stop_requested", sa.Boolean(), nullable=False),
        sa.Column("stats", sa.JSON(), nullable=False),
        sa.Column("message", TEXT, nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("heartbeat_at", sa.BigInteger(), nullable=True),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["site_id"], ["sites.id"], name="fk_jobs_site_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("exclusive", name="uq_jobs_exclusive"),
        **OPTIONS,
    )
    op.create_index("ix_jobs_site_id", "jobs", ["site_id"])
    op.create_index("ix_jobs_state", "jobs", ["state"])

    op.create_table(
        "offers",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("site_id", ID, nullable=False),
        sa.Column("product_id", ID, nullable=False),
        sa.Column("page_id", ID, nullable=True),
        sa.Column("lookup_key", sa.BigInteger(), nullable=False),
        sa.Column("url_key", sa.BigInteger(), nullable=True),
        sa.Column("image_key", sa.BigInteger(), nullable=True),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("changed_at", sa.BigInteger(), nullable=False),
        sa.Column("checked_at", sa.BigInteger(), nullable=False),
        sa.Column("price", sa.BigInteger(), nullable=True),
        sa.Column("list_price", sa.BigInteger(), nullable=True),
        sa.Column("currency", sa.String(length=3), nullable=True),
        sa.Column("previous_price", sa.BigInteger(), nullable=True),
        sa.Column("priced_at", sa.BigInteger(), nullable=True),
        sa.Column("availability", sa.String(length=12), nullable=True),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("gtin", sa.String(length=14), nullable=True),
        sa.Column("thumbnail", sa.String(length=32), nullable=True),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("sku", TEXT, nullable=True),
        sa.Column("url", TEXT, nullable=True),
        sa.Column("other_urls", TEXT, nullable=True),
        sa.Column("brand", TEXT, nullable=True),
        sa.Column("category", TEXT, nullable=True),
        sa.Column("mpn", TEXT, nullable=True),
        sa.Column("image", TEXT, nullable=True),
        sa.Column("description", TEXT, nullable=True),
        sa.Column("sheet", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_offers_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_offers"),
        **OPTIONS,
    )
    op.create_index("ix_offers_image_key", "offers", ["image_key"])
    op.create_index("ix_offers_lookup_key", "offers", ["lookup_key"])
    op.create_index("ix_offers_page_id", "offers", ["page_id"])
    op.create_index("ix_offers_product_id", "offers", ["product_id"])
    op.create_index("ix_offers_site_id_retired", "offers", ["site_id", "retired"])
    op.create_index("ix_offers_url_key", "offers", ["url_key"])

    op.create_table(
        "pages",
        sa.Column("id", ID, nullable=False),
        sa.Column("site_id", ID, nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("kind", sa.String(length=12), nullable=False),
        sa.Column("state", sa.SmallInteger(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("shape", sa.BigInteger(), nullable=False),
        sa.Column("family", sa.BigInteger(), nullable=False),
        sa.Column("feeder", sa.BigInteger(), nullable=False),
        sa.Column("barren", sa.SmallInteger(), nullable=False),
        sa.Column("anchors", TEXT, nullable=False),
        sa.Column("lap", sa.Integer(), nullable=False),
        sa.Column("listed_lap", sa.Integer(), nullable=False),
        sa.Column("fetched_at", sa.BigInteger(), nullable=True),
        sa.Column("revisit_seconds", sa.Integer(), nullable=False),
        sa.Column("etag", TEXT, nullable=True),
        sa.Column("last_modified", TEXT, nullable=True),
        sa.Column("content", sa.BigInteger(), nullable=True),
        sa.Column("gist", sa.BigInteger(), nullable=True),
        sa.Column("offers", sa.Integer(), nullable=False),
        sa.Column("fields", sa.Integer(), nullable=False),
        sa.Column("original_id", ID, nullable=True),
        sa.Column("symptom", sa.String(length=20), nullable=True),
        sa.Column("held_since", sa.BigInteger(), nullable=True),
        sa.Column("authority", sa.Double(), nullable=False),
        sa.Column("signalled", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_pages_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_pages"),
        sa.UniqueConstraint("site_id", "key", name="uq_pages_site_id_key"),
        **OPTIONS,
    )
    op.create_index("ix_pages_original_id", "pages", ["original_id"])
    op.create_index("ix_pages_site_id_state_turn", "pages", ["site_id", "state", "turn"])

    op.create_table(
        "likenesses",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("content", sa.BigInteger(), nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("sketch", BLOB, nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name="fk_likenesses_page_id"),
        sa.PrimaryKeyConstraint("page_id", name="pk_likenesses"),
        **OPTIONS,
    )
    op.create_index("ix_likenesses_content", "likenesses", ["content"])
    op.create_index("ix_likenesses_identity", "likenesses", ["identity"])

    op.create_table(
        "links",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("targets", BLOB, nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name="fk_links_page_id"),
        sa.PrimaryKeyConstraint("page_id", name="pk_links"),
        **OPTIONS,
    )
    op.create_table(
        "price_history",
        sa.Column("id", ID, nullable=False),
        sa.Column("offer_id", ID, nullable=False),
        sa.Column("price", sa.BigInteger(), nullable=True),
        sa.Column("currency", sa.String(length=3), nullable=True),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["offer_id"], ["offers.id"], name="fk_price_history_offer_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_price_history"),
        **OPTIONS,
    )
    op.create_index("ix_price_history_offer_id", "price_history", ["offer_id"])

    op.create_table(
        "snapshots",
        sa.Column("page_id", ID, autoincrement=False, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("stored_size", sa.Integer(), nullable=False),
        sa.Column("fetched_at", sa.BigInteger(), nullable=False),
        sa.Column("source", BLOB, nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name="fk_snapshots_page_id"),
        sa.PrimaryKeyConstraint("page_id", name="pk_snapshots"),
        **OPTIONS,
    )
