"""Offers, the products they join into, price history, and the index's pending work."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, ForeignKey, Index, String
from sqlalchemy.schema import UniqueConstraint

from catalog.tables.base import Blob, Fingerprint, Id, LongText, Seconds, id_column, table

products = table(
    "products",
    id_column(),
    Column("merged_into", Id),
    Column("card", Blob),  # JSON of a `Card`; none when no offer is live
    Column("created_at", Seconds, nullable=False),
    Column("updated_at", Seconds, nullable=False),
)

offers = table(
    "offers",
    id_column(),
    Column("site_id", Id, ForeignKey("sites.id"), nullable=False),
    Column("key", Fingerprint, nullable=False),
    Column("product_id", Id, ForeignKey("products.id"), nullable=False),
    Column("page_id", Id),
    Column("name", LongText, nullable=False),
    Column("sku", LongText),
    Column("url", LongText),
    Column("brand", LongText),
    Column("category", LongText),
    Column("description", LongText),
    Column("gtin", String(14)),
    Column("mpn", LongText),
    Column("image", LongText),
    Column("thumbnail", String(32)),
    Column("price", BigInteger),  # minor units
    Column("list_price", BigInteger),
    Column("currency", String(3)),
    Column("availability", String(12)),
    Column("rating", Float),
    Column("specs", LongText),  # JSON as text: MySQL's JSON type would reorder the labels
    Column("attributes", JSON),
    Column("retired", Boolean, nullable=False, default=False),
    Column("checked_at", Seconds, nullable=False),
    UniqueConstraint("site_id", "key"),
    Index(None, "product_id"),
    Index(None, "page_id"),
)

price_history = table(
    "price_history",
    id_column(),
    Column("offer_id", Id, ForeignKey("offers.id", ondelete="CASCADE"), nullable=False),
    Column("price", BigInteger),
    Column("currency", String(3)),
    Column("seen_at", Seconds, nullable=False),
    Index(None, "offer_id"),
)

pending = table("pending", id_column(), Column("product_id", Id, nullable=False))
