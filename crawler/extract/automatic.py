"""Extraction with no site rules."""

from crawler.extract.kinds import page_kind
from crawler.extract.navigation import linked_documents
from crawler.extract.page import Page
from crawler.extract.product import Product
from crawler.extract.reading import Reading
from crawler.extract.result import Extraction

MAX_MAIN_TEXT = 50_000  # characters


def extract(page: Page) -> Extraction:
    """The products that a page shows, or the reason why it shows none."""
    if page.refusal:
        return Extraction("other", reason=page.refusal)
    if page.is_truncated:
        return Extraction("other", reason="the page is truncated")
    body = page.tree.body
    if body is None:
        return Extraction("other", reason="the page has no body")
    reading = Reading(page, body)
    kind, reason = page_kind(reading)
    if kind != "product":
        return Extraction(kind, reason=reason, main_text=reading.full_text[:MAX_MAIN_TEXT])
    product = Product(reading)
    offers = product.offers()
    if not offers:
        return Extraction(kind, reason="the page names no product; scripts may fill it in later")
    layout = reading.layout
    return Extraction(
        kind,
        offers,
        product.origins,
        spec_page=reading.tabs.specs,
        spec_page_of=reading.tabs.overview,
        documents=linked_documents(page, layout),
        main_text=layout.between(0, len(layout.texts))[:MAX_MAIN_TEXT],
    )
