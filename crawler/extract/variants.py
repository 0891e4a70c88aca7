"""One offer for each variant that a page sells."""

from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

from msgspec.structs import replace

from catalog.prices import find_prices
from catalog.rows import Row
from catalog.text import tidy
from crawler.extract.claims import MAX_VARIANTS, Claim
from crawler.extract.layout import Layout
from crawler.extract.page import Page
from crawler.extract.shown_price import Locale
from crawler.extract.stock import marked_availability
from crawler.extract.title import likeness, words_of
from crawler.extract.words import Role, roles_named

_SEPARATORS = " -–—:|/(（"
_CHOICE_NAMES = ("variant", "variation", "sku", "version", "option", "size", "capacity", "storage")


def option_variants(layout: Layout, locale: Locale, shown: Decimal | None) -> Claim | None:
    """The choices of a drop-down beside the title, where each states its own price."""
    block = layout.title
    while block and block.parent and len(block.parent) <= 120:
        block = block.parent
    for select in block.node.css("select") if block else ():
        names = " ".join(filter(None, map(select.attrs.get, ("name", "id", "class"))))
        is_choice = select.attrs.get("name") == "id" or any(
            each in names.lower() for each in _CHOICE_NAMES
        )
        if not is_choice or roles_named(names) & (Role.SIDE | Role.FEE | Role.PAGING):
            continue
        rows = []
        for option in select.css("option")[:MAX_VARIANTS]:
            text = tidy(option.text())
            found = find_prices(text, currency_hint=locale.currency, language=locale.language)
            price = next((each for each in found if each.has_sign and each.role == "price"), None)
            if price and price.amount and (name := text[: price.start].rstrip(_SEPARATORS)):
                rows.append(
                    Row(
                        name=name,
                        sku=option.attrs.get("data-sku") or None,
                        price=price.amount,
                        currency=price.currency,
                        availability=marked_availability(text[price.start :]),
                    )
                )
        # A list of extras, such as warranties, does not hold the product's own price.
        if len(rows) > 1 and (shown is None or any(row.price == shown for row in rows)):
            return Claim("drop-down", Row(name=""), tuple(rows))
    return None


def offers_of(page: Page, main: Row, claims: list[Claim]) -> tuple[list[Row], str | None]:
    """The page's offers, the one on show first, and the source of the list if there are several."""
    usable = [claim for claim in claims if len(_distinct(claim.variants)) > 1]
    if not usable:
        return [main], None
    claim = max(
        usable, key=lambda each: (len({row.name for row in each.variants}) > 1, len(each.variants))
    )
    variants = _distinct(claim.variants)
    asked = set(parse_qsl(urlsplit(page.url).query))

    def asked_for(variant: Row) -> bool:
        return not asked.isdisjoint(parse_qsl((variant.url or "").partition("?")[2]))

    shown = max(
        variants,
        key=lambda each: (
            asked_for(each),
            each.price == main.price,
            each.sku is not None and each.sku == main.sku,
            each.availability != "out_of_stock",
        ),
    )
    others = [_offer(page, main, each) for each in variants if each is not shown]
    first = _offer(page, main, shown)
    if main.price is not None and all(each.price != main.price for each in variants):
        # The list is stale or in other units. Only the price on show is known to be right.
        others = [
            replace(each, price=main.price, list_price=main.list_price)
            if each.price == first.price
            else replace(each, price=None, list_price=None)
            for each in others
        ]
        first = replace(first, price=main.price, list_price=main.list_price, currency=main.currency)
    if all((each.name, each.price) == (first.name, first.price) for each in others):
        return [main], None  # codes alone: no shopper could tell these apart
    # With no name of its own, the offer on show is the product, and goes by the page's code.
    is_unnamed = first.name == main.name and main.sku is not None and not asked_for(shown)
    if (first.sku is None or is_unnamed) and all(each.sku != main.sku for each in others):
        first.sku = main.sku
    return [first, *others], claim.source


def _distinct(variants: tuple[Row, ...]) -> list[Row]:
    named = [each for each in variants if each.sku or each.name or each.specs]
    return list({(each.sku, each.name, *each.specs.values()): each for each in named}.values())


def _offer(page: Page, main: Row, variant: Row) -> Row:
    price = variant.price or main.price
    list_price = variant.list_price or (main.list_price if price == main.price else None)
    return replace(
        main,
        name=_full_name(main.name, variant),
        sku=variant.sku,
        gtin=variant.gtin,
        mpn=variant.mpn,
        image=page.absolute(variant.image) or main.image,
        price=price,
        list_price=list_price if list_price and price and list_price > price else None,
        currency=(variant.currency or main.currency) if price else None,
        availability=variant.availability or main.availability,
        specs=main.specs | variant.specs,
    )


def _full_name(name: str, variant: Row) -> str:
    """The product's name with what sets the variant apart."""
    own, base = words_of(variant.name), words_of(name)
    if not own or own == base:
        traits = [value for value in variant.specs.values() if not words_of(value) <= base]
        return " ".join([name, *traits[:3]])
    if base <= own or (likeness(own, base) >= 0.6 and not own <= base):
        return variant.name
    return name if own <= base else f"{name} {variant.name}"
