"""Extraction with no site rules."""

from catalog.prices import parse_price
from catalog.rows import Row
from catalog.text import tidy
from crawler.extract.page import Page
from crawler.extract.result import Extraction


def extract(page: Page) -> Extraction:
    if page.refusal:
        return Extraction("other", reason=page.refusal)
    title = page.tree.css_first("h1")
    shown = title.parent.css_first("[class*=price]") if title and title.parent else None
    price = parse_price(shown.text()) if shown else None
    if not title or not price:
        return Extraction("other", reason="no heading with a price")
    row = Row(name=tidy(title.text()), url=page.url, price=price.amount, currency=price.currency)
    return Extraction("product", [row], {"name": "heading", "price": "visible price"})
