"""Products from schema.org objects and Open Graph tags."""

from collections.abc import Iterator
from decimal import Decimal

from msgspec.structs import replace

from catalog.currencies import currency_of
from catalog.rows import Row
from crawler.extract.claims import MAX_VARIANTS, Claim, amount_of, plain, valid_gtin
from crawler.extract.markup import Markup, Thing, types_of
from crawler.extract.stock import marked_availability

PRODUCT_TYPES = frozenset(
    {"product", "productgroup", "productmodel", "individualproduct", "someproducts"}
    | {"vehicle", "car", "motorcycle"}
)
# These are products only when they are for sale.
_OFFERED_TYPES = frozenset({"book", "softwareapplication", "videogame", "course", "musicalbum"})
_GTINS = ("gtin13", "gtin", "gtin12", "gtin14", "gtin8", "isbn", "ean")
_LIST_PRICES = ("listprice", "strikethroughprice", "msrp", "srp", "regularprice")
_TRAITS = ("color", "size", "material", "pattern")


def schema_claims(markup: Markup) -> list[Claim]:
    """One claim for each product that the markup describes."""
    claims = []
    for syntax, thing in markup.of_type(PRODUCT_TYPES | _OFFERED_TYPES):
        if types_of(thing) & PRODUCT_TYPES or "offers" in thing:
            claims.append(_claim(markup, syntax, thing))
        if len(claims) == MAX_VARIANTS:
            break
    return claims


def _claim(markup: Markup, syntax: str, thing: Thing) -> Claim:
    row, offers = _product(markup, thing)
    members = markup.objects(thing, "hasVariant")[:MAX_VARIANTS]
    variants = [_product(markup, each)[0] for each in members]
    # Offers of one product from several sellers share a SKU, or have none.
    if not variants and len({(each.sku, each.name) for each in offers if each.sku}) > 1:
        variants = offers
    if row.price is None and variants:
        row = _with_offer(row, _leading(variants))
    return Claim(syntax, row, tuple(variants))


def _product(markup: Markup, thing: Thing) -> tuple[Row, list[Row]]:
    specs = {
        label: value
        for each in markup.objects(thing, "additionalProperty")
        if (label := plain(markup.text(each, "name")))
        and (value := plain(markup.text(each, "value")))
    }
    specs |= {name.title(): value for name in _TRAITS if (value := plain(markup.text(thing, name)))}
    row = Row(
        name=plain(markup.text(thing, "name")) or "",
        sku=plain(markup.text(thing, "sku")),
        url=markup.text(thing, "url"),
        brand=plain(markup.text(thing, "brand", "manufacturer", inner=("name", "text"))),
        category=plain(markup.text(thing, "category")),
        description=plain(markup.text(thing, "description")),
        gtin=_gtin(markup, thing),
        mpn=plain(markup.text(thing, "mpn")),
        image=markup.text(thing, "image", inner=("contentUrl", "url")),
        rating=_rating(markup, thing),
        specs=specs,
    )
    offers = list(_offers(markup, thing))
    if not offers and "price" in thing:
        offers = [_offer(markup, thing)]
    if offers:
        row = _with_offer(row, _leading(offers))
    if row.sku is None and (product_id := plain(markup.text(thing, "productID"))):
        row.sku = product_id.removeprefix("sku:")
    return row, offers


def _offers(markup: Markup, thing: Thing) -> Iterator[Row]:
    for offer in markup.objects(thing, "offers")[:MAX_VARIANTS]:
        outer = _offer(markup, offer)
        inner = [_offer(markup, each) for each in markup.objects(offer, "offers")[:MAX_VARIANTS]]
        priced = [
            replace(each, currency=each.currency or outer.currency) for each in inner if each.price
        ]
        yield from priced or [outer]


def _offer(markup: Markup, offer: Thing) -> Row:
    currency = currency_of(markup.text(offer, "priceCurrency", "currency"))
    price = _amount(markup, offer, "price", currency) or _amount(
        markup, offer, "lowPrice", currency
    )
    list_price = None
    for detail in markup.objects(offer, "priceSpecification"):
        currency = currency or currency_of(markup.text(detail, "priceCurrency"))
        amount = _amount(markup, detail, "price", currency)
        if (markup.text(detail, "priceType") or "").lower().endswith(_LIST_PRICES):
            list_price = amount
        elif not detail.keys() & {"validForMemberTier", "billingDuration", "referenceQuantity"}:
            price = price or amount
    item = next(iter(markup.objects(offer, "itemOffered")), {})
    return Row(
        name=plain(markup.text(item, "name") or markup.text(offer, "name")) or "",
        sku=plain(markup.text(offer, "sku") or markup.text(item, "sku")),
        url=markup.text(offer, "url"),
        gtin=_gtin(markup, offer),
        price=price,
        list_price=list_price,
        currency=currency,
        availability=marked_availability(markup.text(offer, "availability", inner=("@id",))),
    )


def _amount(markup: Markup, thing: Thing, name: str, currency: str | None) -> Decimal | None:
    return next(
        filter(None, (amount_of(each, currency) for each in markup.values(thing, name))), None
    )


def _leading(offers: list[Row]) -> Row:
    """The first offer that can be bought."""
    return min(offers, key=lambda each: (each.price is None, each.availability == "out_of_stock"))


def _with_offer(row: Row, offer: Row) -> Row:
    return replace(
        row,
        sku=row.sku or offer.sku,
        url=row.url or offer.url,
        gtin=row.gtin or offer.gtin,
        price=offer.price,
        list_price=offer.list_price,
        currency=offer.currency,
        availability=offer.availability,
    )


def _gtin(markup: Markup, thing: Thing) -> str | None:
    written = (markup.text(thing, name) for name in _GTINS if name in thing)
    return next(filter(None, map(valid_gtin, written)), None)


def _rating(markup: Markup, thing: Thing) -> float | None:
    for rating in markup.objects(thing, "aggregateRating"):
        value = amount_of(markup.text(rating, "ratingValue"))
        best = amount_of(markup.text(rating, "bestRating")) or 5
        if value and value <= best:
            return round(float(5 * value / best), 2)
    return None


def loose_claim(markup: Markup) -> Claim:
    """An offer, or its properties, that a broken template has left outside any product."""
    offers = [
        thing
        for _, thing in markup.things
        if types_of(thing) & {"offer", "aggregateoffer"} and "itemOffered" not in thing
    ]
    # A property with several values belongs to several products.
    unanimous = {name: values for name, values in markup.loose.items() if len(set(values)) == 1}
    row = _offer(markup, unanimous | (offers[0] if len(offers) == 1 else {}))
    row.brand = plain(markup.text(unanimous, "brand"))
    return Claim("loose markup", row)


def open_graph_claim(markup: Markup) -> Claim:
    def first(*names: str) -> str | None:
        keys = (f"{prefix}:{name}" for name in names for prefix in ("product", "og", "og:product"))
        return next(filter(None, map(markup.meta.get, keys)), None)

    currency = currency_of(first("price:currency", "sale_price:currency"))
    regular = amount_of(first("price:amount"), currency)
    sale = amount_of(first("sale_price:amount"), currency)
    former = amount_of(first("original_price:amount", "price:standard_amount"), currency)
    row = Row(
        name=plain(first("title")) or "",
        sku=plain(first("retailer_item_id", "retailer_part_no", "sku")),
        brand=plain(first("brand")),
        description=plain(first("description") or markup.meta.get("description")),
        gtin=valid_gtin(first("ean", "upc", "gtin", "isbn")),
        mpn=plain(first("mfr_part_no")),
        image=first("image", "image:secure_url") or markup.meta.get("twitter:image"),
        price=sale or regular,
        list_price=former or (regular if sale else None),
        currency=currency,
        availability=marked_availability(first("availability")),
    )
    return Claim("meta tags", row)
