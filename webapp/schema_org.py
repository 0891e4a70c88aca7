"""The schema.org markup of pages, as JSON-LD."""

from typing import Any

from webapp.address import Address
from webapp.product import Offer, Product
from webapp.rendering import absolute
from webapp.wording import category_trail, is_web_address

Markup = dict[str, Any]

_AVAILABILITY = {"in_stock": "InStock", "out_of_stock": "OutOfStock", "preorder": "PreOrder"}


def site_markup(name: str) -> Markup:
    search = {"target": absolute("/search?q={query}"), "query-input": "required name=query"}
    return _root(
        "WebSite", name=name, url=absolute("/"), potentialAction=_a("SearchAction", **search)
    )


def product_markup(product: Product) -> list[Markup]:
    markup = _root(
        "Product",
        name=product.name,
        url=absolute(f"/products/{product.id}"),
        image=product.thumbnail and absolute(f"/images/{product.thumbnail}.webp"),
        brand=product.brand and _a("Brand", name=product.brand),
        category=product.category,
        description=product.description,
        gtin=product.gtin,
        mpn=product.mpn,
        offers=_offers(product),
    )
    crumbs = [
        _a("ListItem", position=at, name=name, item=absolute(Address([("category", path)]).url))
        for at, (name, path) in enumerate(category_trail(product.category), 1)
    ]
    return [markup, _root("BreadcrumbList", itemListElement=crumbs)] if crumbs else [markup]


def _offers(product: Product) -> Markup | None:
    """Only current offers in the currency of the lowest price, as the range must be one range."""
    offers = [o for o in product.offers if o.is_current and o.currency == product.currency]
    if not (prices := [offer.price for offer in offers if offer.price is not None]):
        return None
    return _a(
        "AggregateOffer",
        lowPrice=min(prices),
        highPrice=max(prices),
        priceCurrency=product.currency,
        offerCount=len(prices),
        offers=[_offer(offer) for offer in offers if offer.price is not None],
    )


def _offer(offer: Offer) -> Markup:
    return _a(
        "Offer",
        price=offer.price,
        priceCurrency=offer.currency,
        availability=offer.availability
        and f"https://schema.org/{_AVAILABILITY[offer.availability]}",
        url=offer.url if is_web_address(offer.url) else None,
        seller=_a("Organization", name=offer.source),
    )


def _root(kind: str, **properties: object) -> Markup:
    return {"@context": "https://schema.org"} | _a(kind, **properties)


def _a(kind: str, **properties: object) -> Markup:
    return {"@type": kind} | {key: value for key, value in properties.items() if value is not None}
