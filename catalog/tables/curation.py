"""The operator's hand on search: synonyms, dictionary words, pins, blocks and demotions."""

from sqlalchemy import Column, String

from catalog.tables.base import LongText, Seconds, id_column, table

curation = table(
    "curation",
    id_column(),
    Column("kind", String(16), nullable=False),
    Column("subject", LongText, nullable=False),
    Column("target", LongText, nullable=False),
    Column("created_at", Seconds, nullable=False),
)
