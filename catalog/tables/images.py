"""Thumbnails, keyed by the hash of their content."""

from sqlalchemy import Column, String

from catalog.tables.base import Blob, table

images = table(
    "images",
    Column("key", String(32), primary_key=True),
    Column("webp", Blob, nullable=False),
)
