"""A product as visitors may see it, on its page and in the API."""

from collections import defaultdict
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import asdict

from catalog import products
from catalog.cards import Card, CardOffer
from catalog.clock import now
from catalog.details import PricePoint, SpecGroup
from webapp.chart import Chart, History, chart
from webapp.service import SearchService

MOST_SIMILAR = 6


class Offer(CardOffer, kw_only=True):
    name: Annotated[str, Meta(description="What the shop calls it.")]
    list_price: int | float | None
    checked_at: Annotated[int, Meta(description="Seconds since the Unix epoch.")]
    fallback_urls: list[str]
    history: Annotated[list[PricePoint], Meta(description="Oldest first.")]
    page_id: Annotated[int | None, Meta(description="Of the crawled page. Null if imported.")]

    @property
    def is_current(self) -> bool:
        return not self.stale and self.availability != "out_of_stock"


class Product(Card, kw_only=True):
    offers: list[Offer]  # type: ignore[assignment]
    description: str | None
    gtin: str | None
    mpn: str | None
    rating: Annotated[float | None, Meta(description="Out of 5.")]
    specs: list[SpecGroup]
    variants: Annotated[list[Card], Meta(description="Its family, itself included.")]

    @property
    def best_offers(self) -> list[Offer]:
        """Those at the lowest current price."""
        lowest = (self.price, self.currency)
        current = (offer for offer in self.offers if offer.is_current and offer.price is not None)
        return [offer for offer in current if (offer.price, offer.currency) == lowest]


def find_product(
    service: SearchService, product_id: int, language: str | None = None
) -> Product | None:
    """After a merge, the product that took its place."""
    home = service.home
    with home.database.reading() as connection:
        current = products.current_id(connection, product_id)
        detail = products.detail(home, connection, current, language) if current else None
    visible = service.visible([card.id for card in detail.family]) if detail else []
    if detail is None or detail.card.id not in visible:
        return None
    members = asdict(detail.card)
    members["offers"] = msgspec.convert(detail.offers, list[Offer], from_attributes=True)
    return Product(
        **members,
        description=detail.description,
        gtin=detail.gtin,
        mpn=detail.mpn,
        rating=detail.rating,
        specs=detail.specs,
        variants=[card for card in detail.family if card.id in visible],
    )


def similar_cards(service: SearchService, card: Card) -> list[Card]:
    ids = service.searcher.similar(card, MOST_SIMILAR)
    return products.cards(service.home.database.held(), ids)


def price_charts(product: Product) -> list[Chart]:
    """One for each currency, as amounts in different ones cannot share an axis."""
    histories: defaultdict[str | None, list[History]] = defaultdict(list)
    for offer in product.offers:
        priced = (point for point in offer.history if point.price is not None)
        for currency in dict.fromkeys(point.currency for point in priced):
            changes = [
                (point.seen_at, point.price if point.currency == currency else None)
                for point in offer.history
            ]
            until = now() if offer.is_current else offer.checked_at
            histories[currency].append(History(offer.source, changes, until))
    return [chart(currency, each) for currency, each in histories.items()]
