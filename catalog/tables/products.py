"""Offers, the products they join into, price history, and the index's pending work."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, String

from catalog.tables.base import Blob, Fingerprint, Id, LongText, Seconds, id_column, table

# Named numbers, such as the last offer ID.
counters = table(
    "counters",
    Column("name", String(32), primary_key=True),
    Column("number", BigInteger, nullable=False),
)

# A product takes the ID of its first offer.
products = table(
    "products",
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("merged_into", Id),
    Column("is_live", Boolean, nullable=False),
    Column("family", BigInteger),  # none for a product that is a family by itself
    Column("digest", Fingerprint),  # of the card and the indexable
    Column("dropped_at", Seconds),  # when the lowest price fell to what it is
    Column("card", Blob),  # JSON of a `Card`; none when no offer is live
    Index(None, "is_live"),
    Index(None, "family"),
    Index(None, "dropped_at"),
)

# Apart from the cards, so that searches keep fewer pages in memory.
indexables = table(
    "indexables",
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("packed", Blob, nullable=False),  # MessagePack of an `Indexable`
)

# The columns of `catalog.offers.Offer`, which explains them.
offers = table(
    "offers",
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("site_id", Id, ForeignKey("sites.id"), nullable=False),
    Column("product_id", Id, nullable=False),
    Column("page_id", Id),
    Column("lookup_key", Fingerprint, nullable=False),
    Column("url_key", Fingerprint),
    Column("image_key", Fingerprint),
    Column("digest", Fingerprint, nullable=False),
    Column("retired", Boolean, nullable=False),
    Column("stale", Boolean, nullable=False),
    Column("created_at", Seconds, nullable=False),
    Column("changed_at", Seconds, nullable=False),
    Column("checked_at", Seconds, nullable=False),
    Column("price", BigInteger),
    Column("list_price", BigInteger),
    Column("currency", String(3)),
    Column("previous_price", BigInteger),
    Column("priced_at", Seconds),
    Column("availability", String(12)),
    Column("rating", Double),
    Column("gtin", String(14)),
    Column("thumbnail", String(32)),
    Column("name", LongText, nullable=False),
    Column("sku", LongText),
    Column("url", LongText),
    Column("other_urls", LongText),
    Column("brand", LongText),
    Column("category", LongText),
    Column("mpn", LongText),
    Column("image", LongText),
    Column("description", LongText),
    Column("sheet", LongText, nullable=False),  # MySQL's JSON type would reorder the labels
    Index(None, "site_id", "retired"),
    Index(None, "product_id"),
    Index(None, "page_id"),
    Index(None, "lookup_key"),
    Index(None, "url_key"),
    Index(None, "image_key"),
)

brand_spellings = table(
    "brand_spellings",
    Column("brand_key", Id, primary_key=True, autoincrement=False),
    Column("name", LongText, nullable=False),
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

# What the crawler learned about a page besides its offers.
page_notes = table(
    "page_notes",
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("authority", Double),
    Column("penalty", Double),
    Column("anchor_text", LongText),
    Column("document_text", LongText),
    Column("fallback_urls", LongText),  # one on each line
)

pending = table("pending", id_column(), Column("product_id", Id, nullable=False))
