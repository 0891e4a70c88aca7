"""Coverage-guided fuzzing of the parsers. It stops by itself, with status 1 on a finding.

    python tests/fuzz/parsers.py TARGET [SECONDS] [libFuzzer's options]

A target may raise `UserError`. Any other exception, or an input that takes over ten seconds, is a
finding. Its text is printed, ready to become a test.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import atheris
import msgspec

with atheris.instrument_imports(include=["catalog", "crawler", "indexer"]):
    from catalog.attributes import typed_attributes
    from catalog.errors import UserError
    from catalog.home import Home
    from catalog.prices import parse_machine_price, parse_price
    from catalog.rows import Row
    from catalog.text import fold
    from catalog.units import parse_date
    from crawler.extract import Extraction, Page, extract
    from crawler.extract.rules import extract_with, parse_rules
    from crawler.extract.rules_schema import rules_text
    from indexer.engines import open_engine
    from indexer.query import syntax
    from indexer.query.context import Context, Contexts
    from indexer.query.understanding import understand

SCRATCH = tempfile.TemporaryDirectory()
OFFER = '<title>Kettle</title><h1>Kettle</h1><p class="price">$12</p><button>Add to cart</button>'

# Random bytes seldom spell anything that a parser acts on, so half of them stand for these.
NUMBERS = "0|1|12|999|000|5000|2024|.|,|-|/| |'|%|²|①|٣|９|1e9|İ|ß"
MONEY = "$|€|¥|元|万|千|k|kr|USD|lakh|was |save |/mo|期|~|free"
UNITS = "GB|TB|mAh|kg|lb|oz|g|inch|英寸|万像素|W|Hz|x|+|年|月|Jul|Q3|骁龙|(|)"
HTML = """<h1>|</h1>|<h2>|</h2>|<table>|</table>|<tr>|<td>|<th rowspan=2>|<dl>|<dt>|<dd>|<li>|<del>
<sup>|<b>|</b>|<br>|<div>|</div>|<div class=price>|<div class=specs>|<div class=stock>|<p>|</span>
<div class=description>|<div class=crumbs>|<i class=rating data-rating="|<a href="|<img src="|">
<base href="|<a href=/brand/x>|</a>|<button>|<select name=variant>|<option>|<form action=/cart>
<input type=submit>|<template id="B:1"></template>|<div hidden id="S:1">|<html lang="|http://|[|#
<div itemscope itemtype=Product>|<i itemprop=price>|<i itemprop=offers itemscope>|Brand|SKU|:|Specs
Overview|Related|Sold out|Kettle|$|€|</script>|<script>|{|}|]|"|"name":"Kettle",|"price":|null
<script type="application/ld+json">{"@type":"Product",|"offers":|"variants":|"sku":|"@id":|\\ud800
"hasVariant":|"url":|"image":|"centAmount":|"fractionDigits":|"aggregateRating":{"ratingValue":"""
KEYS = "id url image sku gtin brand category description price currency availability ratingValue"
JSON = r'"|{|}|[|]|:|null|true|1e999|NaN|\ud800|\u0000|&#0;|&#xd800;|<b>|http://|"centAmount":'
RULES = """[fields]|[specs]|[urls]|[spec_table]|[spec_page]|name = |price = |image = |"p"
category = |rating = |x = |rows = |label = |link = |urls = |product = |encoding = |currency = |"h1"
{ css = "p", |{ |pattern = |value = |attribute = |piece = |drop = | }|, |[|]|"|'|false|"auto"|""|(|)
{1}|*|\\|:has(|p|"idna"|"gbk"|'(\\d)?'"""
RULE_TEMPLATES = (
    "TEXT",
    "[fields]\nTEXT",
    "encoding = QUOTED",
    "[fields]\nname = QUOTED",
    "[fields]\nprice = { css = 'p', pattern = QUOTED, value = '{1}' }",
    "[fields]\nrating = { value = QUOTED }\nimage = { value = QUOTED }",
    "[specs]\nQUOTED = { label = QUOTED }\n[spec_table]\nrows = QUOTED",
)
QUERY = (
    'AND |OR |NOT | NEAR/|(|)|"|*|?|:|brand:|price:|ram:|..|<|>|under |以下|到|iphone|华为|xiaomi'
)


def check_price(text: str) -> None:
    for price in (
        parse_price(text),
        parse_price(text, currency_hint=text[:3], language=text[-5:]),
        parse_machine_price(text, currency_hint="KWD"),
    ):
        assert price is None or (price.amount.is_finite() and price.amount >= 0)


def check_units(text: str) -> None:
    parse_date(fold(text))
    verticals = home().verticals
    labels = [each.labels[0] for each in verticals.all["phones"].attributes.values()]
    row = Row(name=text, category="Phones", specs=dict.fromkeys(labels, text))
    for key, value in typed_attributes(row, verticals)[1].items():
        attribute = verticals.all["phones"].attributes[key]
        if attribute.kind == "number" and isinstance(value, int | float):
            assert attribute.min - 0.5 <= value <= attribute.max + 0.5


def check_extraction(found: Extraction) -> None:
    assert bool(found.products) != bool(found.reason)
    assert all(row.name and (row.price is None or row.price > 0) for row in found.products)
    msgspec.json.decode(msgspec.json.encode(found), type=Extraction)


def check_page(text: str) -> None:
    before, _, after = text.rpartition("\0")
    check_extraction(extract(Page("https://shop.example/p/1", f"{before}{OFFER}{after}</html>")))


def check_markup(text: str) -> None:
    """The text as an address, and as every value of a product's markup and state."""
    check_extraction(extract(Page(f"https://{text}", OFFER)))
    for value in (f'"{text}"', text):
        fields = ",".join(f'"{key}":{value}' for key in KEYS.split())
        inner = f'[{{"name":"Red",{fields}}},{{"option1":1,"name":"Blue",{fields}}}]'
        nested = ",".join(f'"{key}":{inner}' for key in ("offers", "variants", "aggregateRating"))
        thing = f'{{"@type":"Product","name":"Kettle",{fields},{nested}}}'
        check_page(f'<script type="application/ld+json">{thing}</script><script>{thing}</script>')


def check_rules(text: str) -> None:
    quoted = msgspec.json.encode(text).decode()
    for template in RULE_TEMPLATES:
        try:
            rules = parse_rules(template.replace("TEXT", text).replace("QUOTED", quoted), "rules")
        except UserError:
            continue
        assert parse_rules(rules_text(rules), "rules") == rules
        check_extraction(extract_with(Page("https://shop.example/p/1", OFFER), rules))


def check_syntax(text: str) -> None:
    syntax.parse(text, ("brand", "price", "ram"))


def check_query(text: str) -> None:
    understand(text, context())


@cache
def home() -> Home:
    return Home(Path(SCRATCH.name))


@cache
def context() -> Context:
    return Contexts(home(), open_engine(home())).current()


TARGETS: dict[str, tuple[Callable[[str], None], str]] = {
    "prices": (check_price, MONEY),
    "units": (check_units, UNITS),
    "pages": (check_page, HTML),
    "markup": (check_markup, JSON),
    "rules": (check_rules, RULES),
    "syntax": (check_syntax, QUERY),
    "queries": (check_query, f"{QUERY}|{MONEY}|{UNITS}"),
}


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    check, written = TARGETS[sys.argv[1]]
    pieces = f"{written}|{NUMBERS}".replace("\n", "|").split("|")
    spellings = [*map(chr, range(128)), *(pieces[at % len(pieces)] for at in range(128))]
    with suppress(UserError):
        check("1")  # so that loading data is not timed

    def run(data: bytes) -> None:
        text = "".join(map(spellings.__getitem__, data))
        try:
            with suppress(UserError):
                check(text)
        except Exception:
            print(f"Failed on {text!r}", file=sys.stderr)
            raise

    seconds = sys.argv[2] if len(sys.argv) > 2 else "60"
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=200", "-len_control=0"]
    atheris.Setup([sys.argv[0], *limits, f"-artifact_prefix={SCRATCH.name}/", *sys.argv[3:]], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
