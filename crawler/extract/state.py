"""The product objects that shop platforms leave in scripts for their own front ends.

Whatever the platform, the object that matters carries the product's name. So the name is looked
for as text, and only the JSON around it is parsed.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from catalog.currencies import currency_of
from catalog.rows import Row
from crawler.extract.claims import MAX_VARIANTS, Claim, amount_of, plain, valid_gtin
from crawler.extract.stock import marked_availability
from crawler.extract.title import likeness, words_of
from crawler.extract.words import STATE_KEYS

SOURCE = "script state"
_MAX_HITS = 12  # places in a page's scripts where the name is followed up
_MAX_OPENINGS = 40  # braces tried, going back from each
_DECODER = json.JSONDecoder(strict=False)
_NEEDLE = re.compile(r"[^\"\\/&<>']{1,16}")
_NAME_KEY = re.compile(r'(?:name|title)\\?" ?: ?\\?$', re.IGNORECASE)
_TRACKED_BRAND = re.compile(r"""rand(?:_?[nN]ame)?["']? ?[:=] ?\[?["']([^"'\\]{2,40})["']""")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_STRING_OPENING = re.compile(r'(?:push\(\[1, ?|JSON\.parse\()(?=")')


def state_claim(scripts: list[LexborNode], name: str) -> Claim | None:
    """The fullest object in the page's scripts that is named like the product."""
    wanted = words_of(name)
    claims = []
    for found in _named_objects(scripts, name):
        fields = _fields(found)
        own_name = plain(_first(fields, "name")) or ""
        if likeness(words_of(own_name), wanted) >= 0.75:
            claims.append(_claim(fields))
    return max(claims, key=_fullness, default=None)


def tracked_brand(scripts: list[LexborNode], name: str) -> str | None:
    """A brand that an analytics call reports, if the product's name bears it out."""
    words = words_of(name)
    for script in scripts:
        for brand in _TRACKED_BRAND.findall(script.text())[:_MAX_HITS]:
            if words_of(brand) and words_of(brand) <= words:
                return plain(brand)
    return None


def _fullness(claim: Claim) -> tuple[int, ...]:
    row = claim.row
    return len(claim.variants), row.price is not None, row.sku is not None, row.brand is not None


def _named_objects(scripts: list[LexborNode], name: str) -> Iterator[dict[str, Any]]:
    start = _NEEDLE.match(name)
    if start is None:
        return
    needles = {f'"{start[0]}', json.dumps(start[0])[:-1]}
    hits = 0
    for script in scripts:
        source = script.text()
        if not any(needle in source for needle in needles):
            continue
        if (opening := _STRING_OPENING.search(source)) and (
            quoted := _STRING.match(source, opening.end())
        ):
            source = _decoded(quoted[0], 0)[0] or source  # JSON inside a JavaScript string
        for needle in needles:
            at = source.find(needle)
            while at >= 0 and hits < _MAX_HITS:
                if _NAME_KEY.search(source, max(0, at - 12), at):
                    hits += 1
                    if found := _object_around(source, at):
                        yield found
                at = source.find(needle, at + 1)


def _object_around(source: str, at: int) -> dict[str, Any] | None:
    opening = at
    for _ in range(_MAX_OPENINGS):
        opening = source.rfind("{", 0, opening)
        if opening < 0:
            break
        found, end = _decoded(source, opening)
        if end > at:
            return dict(found)
    return None


def _decoded(source: str, at: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(source, at)
    except (ValueError, RecursionError):
        return None, at


def _fields(found: dict[str, Any]) -> dict[str, Any]:
    return {key.lower().replace("_", ""): value for key, value in found.items()}


def _first(fields: dict[str, Any], kind: str) -> Any:
    return next(
        (fields[key] for key in STATE_KEYS[kind] if fields.get(key) not in (None, "")), None
    )


def _claim(fields: dict[str, Any]) -> Claim:
    listed = fields.get("variants")
    if isinstance(listed, dict):  # a GraphQL connection
        listed = listed.get("nodes") or listed.get("edges")
    members = [
        _fields(each["node"] if isinstance(each.get("node"), dict) else each)
        for each in (listed[:MAX_VARIANTS] if isinstance(listed, list) else ())
        if isinstance(each, dict)
    ]
    # Shopify's theme objects count in hundredths, whatever the currency.
    in_cents = any(each.keys() & {"option1", "publictitle"} for each in members)
    row = _row(fields, in_cents)
    variants = [_row(each, in_cents) for each in members]
    for variant, member in zip(variants, members, strict=True):
        if in_cents and member.get("id"):
            variant.url = f"?variant={member['id']}"
    if len(variants) == 1:
        only = variants.pop()
        row.sku, row.gtin, row.price = (
            row.sku or only.sku,
            row.gtin or only.gtin,
            row.price or only.price,
        )
    return Claim(SOURCE, row, tuple(variants))


def _row(fields: dict[str, Any], in_cents: bool) -> Row:
    price, currency = _money(_first(fields, "price"), in_cents)
    return Row(
        name=plain(_first(fields, "name")) or "",
        sku=plain(_first(fields, "sku")),
        brand=plain(_inner(_first(fields, "brand"), "name")),
        description=plain(_first(fields, "description")),
        gtin=valid_gtin(plain(_first(fields, "gtin"))),
        image=plain(_inner(_first(fields, "image"), "src", "url")),
        price=price,
        list_price=_money(_first(fields, "list_price"), in_cents)[0],
        currency=currency or currency_of(plain(_first(fields, "currency"))),
        availability=marked_availability(_first(fields, "availability")),
    )


def _inner(value: Any, *keys: str) -> Any:
    if isinstance(value, list):
        value = value[0] if value else None
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, keys)), None)
    return value if isinstance(value, str) else None


def _money(value: Any, in_cents: bool) -> tuple[Decimal | None, str | None]:
    currency, places = None, 2 if in_cents and isinstance(value, int) else 0
    for _ in range(4):
        if not isinstance(value, dict):
            break
        fields = _fields(value)
        currency = currency_of(plain(_first(fields, "currency"))) or currency
        stated = fields.get("currencyminorunit", fields.get("fractiondigits", 2))
        if "centamount" in fields or "currencyminorunit" in fields:
            places = stated if stated in range(5) else 2
        value = fields.get("centamount") or _first(fields, "amount")
    amount = amount_of(value, currency)
    return (amount / 10 ** int(places) if amount else None), currency


def form_variants(tree: LexborHTMLParser) -> Claim | None:
    """WooCommerce's variations, which it keeps in an attribute of the buying form."""
    forms = [form.attrs.get("data-product_variations") for form in tree.tags("form")]
    listed = _decoded(next(filter(None, forms), ""), 0)[0]
    variants = []
    for each in listed[:MAX_VARIANTS] if isinstance(listed, list) else ():
        choices = each.get("attributes") if isinstance(each, dict) else None
        if isinstance(choices, dict):
            row = _row(_fields(each), in_cents=False)
            row.name = " / ".join(filter(None, map(plain, choices.values())))
            row.specs = {
                label.removeprefix("attribute_").removeprefix("pa_").capitalize(): text
                for key, value in choices.items()
                if (label := plain(key)) and (text := plain(value))
            }
            variants.append(row)
    return Claim("variations form", Row(name=""), tuple(variants)) if variants else None
