"""From a page to its products, with no I/O."""

from crawler.extract.automatic import extract
from crawler.extract.page import Page, decode
from crawler.extract.result import Extraction, join_pages

__all__ = ["Extraction", "Page", "decode", "extract", "join_pages"]
