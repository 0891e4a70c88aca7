"""Every change to offers and products. A change and its pending index work commit together."""

from catalog.store.changes import (
    PageSignals,
    confirm_pages,
    refresh_site,
    remove_site_offers,
    retire_offers,
    retire_pages,
    set_fallback_urls,
    set_page_signals,
    set_thumbnails,
)
from catalog.store.cleaning import check_row
from catalog.store.intake import Stored, store_pages, store_rows
from catalog.store.upkeep import expire_stale, recompose_if_outdated

__all__ = [
    "PageSignals",
    "Stored",
    "check_row",
    "confirm_pages",
    "expire_stale",
    "recompose_if_outdated",
    "refresh_site",
    "remove_site_offers",
    "retire_offers",
    "retire_pages",
    "set_fallback_urls",
    "set_page_signals",
    "set_thumbnails",
    "store_pages",
    "store_rows",
]
