"""The main product: each field from the source that deserves most trust for it."""

from collections.abc import Iterator
from decimal import Decimal
from math import inf
from typing import Any
from urllib.parse import unquote

from msgspec.structs import replace

from catalog.rows import Row
from crawler.extract import details
from crawler.extract.claims import MAX_DESCRIPTION, MAX_VARIANTS, Claim, valid_gtin
from crawler.extract.navigation import breadcrumbs
from crawler.extract.reading import Reading
from crawler.extract.schema import loose_claim
from crawler.extract.shown_brand import linked_brand, listed_brand, shown_brand, usable_brand
from crawler.extract.shown_price import best_price, list_price
from crawler.extract.state import form_variants, tracked_brand
from crawler.extract.title import MAX_NAME, without_site, words_of
from crawler.extract.variants import offers_of, option_variants
from crawler.extract.words import says

Sourced = Iterator[tuple[Any, str]]  # values for one field, best first, each with its origin
_MAX_CODE = 64


class Product:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.origins: dict[str, str] = {}
        self._row = Row(name="", url=reading.page.url)
        self._fill("name", self._names())
        self._row.name = self._row.name[:MAX_NAME]
        self._state = [reading.state] if reading.state else []
        self._marked = [*reading.claims, reading.meta, loose_claim(reading.markup)]
        self._fill_price()
        self._fill("availability", self._availabilities())
        self._fill("sku", (each for each in self._skus() if len(each[0] or "") <= _MAX_CODE))
        self._fill("gtin", self._codes("gtin"))
        self._fill("mpn", self._codes("mpn"))
        self._fill("category", self._categories())
        self._fill("brand", self._brands())
        self._fill("image", self._images())
        self._fill("description", self._descriptions())
        self._fill("rating", self._ratings())
        self._fill_specs()

    def offers(self) -> list[Row]:
        """The product, or one row for each of its variants."""
        reading = self._reading
        if not self._row.name:
            return []
        listed = [
            form_variants(reading.page.tree),
            option_variants(reading.layout, reading.locale, self._row.price),
        ]
        claims = [*reading.claims, *self._state, *filter(None, listed), *self._siblings()]
        rows, source = offers_of(reading.page, self._row, claims)
        if source:
            self.origins["variants"] = source
            for field in Row.__struct_fields__:
                if getattr(rows[0], field) is None:
                    self.origins.pop(field, None)
                elif getattr(rows[0], field) != getattr(self._row, field):
                    self.origins[field] = source
        return rows

    def _siblings(self) -> list[Claim]:
        """Variants that the markup gives as separate products of one name."""
        claims = self._reading.claims
        rows = [each.row for each in claims if each.row.sku and each.source == claims[0].source]
        here = {(row.url or "").partition("?")[0] for row in rows}
        if len(here) > 1 or len({row.sku for row in rows}) < 2:
            return []
        return [Claim(claims[0].source, Row(name=""), tuple(rows[:MAX_VARIANTS]))]

    def _fill(self, field: str, candidates: Sourced) -> None:
        for value, origin in candidates:
            if value:
                setattr(self._row, field, value)
                self.origins[field] = origin
                return

    @staticmethod
    def _stated(field: str, claims: list[Claim]) -> Sourced:
        return ((getattr(claim.row, field), claim.source) for claim in claims)

    def _names(self) -> Sourced:
        reading = self._reading
        heading = words_of(reading.heading)
        for name, source in self._stated("name", reading.claims):
            words = words_of(name)
            # Markup often repeats the page's title, with the shop's name and slogans in it.
            is_padded = name == reading.page_title and without_site(name) != name
            is_padded |= bool(reading.lead_in) and name.startswith(reading.lead_in)
            if not heading or (words & heading and not is_padded and not words < heading):
                yield name, source
        yield reading.heading, "heading"
        for title, source in (
            (reading.meta.row.name, "meta tags"),
            (reading.page_title, "page title"),
        ):
            if (name := without_site(title)).lower() not in reading.site_names:
                yield name, source

    def _fill_price(self) -> None:
        reading, row, layout = self._reading, self._row, self._reading.layout
        priced = [claim for claim in self._marked if claim.row.price]
        # Where the sources differ, trust the one whose price is shown most prominently.
        seen = {each.amount: each.score for each in reversed(reading.prices) if not each.is_struck}
        marked = max(
            priced, key=lambda claim: seen.get(claim.row.price or Decimal(), -inf), default=None
        )
        shown = best_price(reading.prices, marked.row.price if marked else None)
        withheld = next(
            (at for at in layout.near_title(0, 10) if says("no_price", layout.texts[at][:40])), None
        )
        if withheld is not None and (shown is None or shown.at > withheld):
            return
        if marked is None and shown is None:
            marked = next((claim for claim in self._state if claim.row.price), None)
        if marked and (shown is None or shown.amount == marked.row.price):
            row.price, row.list_price = marked.row.price, marked.row.list_price
            row.currency = marked.row.currency
            self.origins |= dict.fromkeys(("price", "list_price", "currency"), marked.source)
        elif shown:
            row.price = shown.amount
            self.origins["price"] = f"visible text {shown.text!r}"
        else:
            return
        if shown and (former := list_price(reading.prices, shown)):
            row.list_price, self.origins["list_price"] = former, "visible former price"
        if not (row.list_price and row.price and row.list_price > row.price):
            row.list_price = None
            self.origins.pop("list_price", None)
        if row.currency is None:
            self.origins.pop("currency", None)
            sign = shown.currency if shown and shown.has_sign else None
            sources = [
                (sign, "currency sign"),
                (reading.locale.currency, "the site's country or language"),
            ]
            self._fill("currency", iter(sources if not (shown and shown.has_sign) else sources[:1]))

    def _availabilities(self) -> Sourced:
        stock = self._reading.stock
        shown = stock.state, f"visible text {stock.text!r}"
        if stock.is_firm:
            yield shown
        yield from self._stated("availability", self._marked)
        yield shown
        yield from self._stated("availability", self._state)

    def _skus(self) -> Sourced:
        reading = self._reading
        _, shown, label = reading.sku or (0, None, "")
        for marked, source in self._stated("sku", reading.claims):
            # Markup may give one size's longer code, or an internal one that no shopper sees.
            is_internal = marked and shown and marked not in reading.full_text
            if marked and not is_internal and marked != self._row.name:
                yield details.without_words(marked), source
        yield shown, f"label {label!r}"
        yield from self._stated("sku", [*self._marked[len(reading.claims) :], *self._state])
        yield details.address_sku(reading.page.url), "address"
        yield details.form_sku(reading.layout), "buying form"

    def _codes(self, field: str) -> Sourced:
        yield from self._stated(field, [*self._marked, *self._state])
        for pair in details.labelled(self._reading.pairs, field):
            code = valid_gtin(pair.value) if field == "gtin" else pair.value
            if code and len(code) <= _MAX_CODE and any(map(str.isdigit, code)):
                yield code, f"label {pair.label!r}"

    def _categories(self) -> Sourced:
        reading = self._reading
        yield (
            breadcrumbs(reading.page, reading.markup, self._row.name, reading.site_names),
            "breadcrumbs",
        )
        for path, source in self._stated("category", reading.claims):
            if path and "://" not in path and not path.isdigit():
                yield " > ".join(step.strip() for step in path.split(">")), source

    def _brands(self) -> Sourced:
        reading = self._reading
        for brand, source in self._stated("brand", self._marked):
            yield usable_brand(brand), source
        yield (
            shown_brand(reading.layout, reading.pairs, reading.page_title),
            "visible brand",
        )
        for brand, source in self._stated("brand", self._state):
            yield usable_brand(brand), source
        name = self._row.name
        yield linked_brand(reading.layout, name, reading.page_title), "link to the brand"
        yield usable_brand(tracked_brand(reading.markup.scripts, name)), "script state"
        yield listed_brand(reading.page, name), "the site's list of brands"

    def _images(self) -> Sourced:
        page = self._reading.page
        for image, source in self._stated("image", [*self._marked, *self._state]):
            if image and "logo" not in image.rpartition("/")[2].lower():
                yield page.absolute(image), source
        yield (
            details.shown_image(page, self._reading.layout, self._row.name),
            "picture by the title",
        )

    def _descriptions(self) -> Sourced:
        reading = self._reading
        for text, source in self._stated("description", reading.claims):
            if text and text != self._row.name:
                is_escaped = "%20" in text and " " not in text
                yield (unquote(text) if is_escaped else text)[:MAX_DESCRIPTION], source
        yield details.shown_description(reading.layout, self._row.name), "description block"
        for text, source in self._stated("description", self._state):
            yield (text or "")[:MAX_DESCRIPTION], source
        yield details.first_paragraph(reading.layout), "first paragraph"
        summary = reading.meta.row.description or ""
        if words_of(summary) & words_of(self._row.name):  # otherwise it describes the shop
            yield summary[:MAX_DESCRIPTION], reading.meta.source

    def _ratings(self) -> Sourced:
        yield from self._stated("rating", self._reading.claims)
        yield details.shown_rating(self._reading.layout), "visible stars"

    def _fill_specs(self) -> None:
        reading = self._reading
        marked = next((claim for claim in reading.claims if claim.row.specs), None)
        specs = (marked.row.specs if marked else {}) | reading.specs
        self._row = replace(self._row, specs=specs, spec_sections=reading.sections)
        if specs:
            self.origins["specs"] = (
                marked.source if marked and not reading.specs else "tables and lists"
            )
