"""Every table, one module for each area. Importing this fills `metadata`."""

from catalog.tables import admin, crawl, curation, images, jobs, matching, products, sites
from catalog.tables.base import metadata

__all__ = [
    "admin",
    "crawl",
    "curation",
    "images",
    "jobs",
    "matching",
    "metadata",
    "products",
    "sites",
]
