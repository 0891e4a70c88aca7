from decimal import Decimal

import pytest

from catalog.errors import UserError
from crawler.extract import Page, extract, join_pages
from crawler.extract.rules import extract_with, parse_rules, read_rules
from crawler.extract.rules_schema import EXAMPLES, rules_text

URL = "https://shop.example/p/kettle-4711.html"
PAGE = """<html><head><title>Quiet Kettle</title><meta name="maker" content="Brew">
<script type="application/ld+json">{"@type": "Product", "name": "Quiet Kettle", "sku": "K-1",
  "brand": "Shop", "offers": {"price": "30.00", "priceCurrency": "CAD"}}</script></head><body>
<p class="trail"><a href="/">Home</a><a href="/k">Kitchen</a><a href="/k/k">Kettles</a></p>
<h1>Quiet Kettle <small>new</small></h1><p class="price">$30.00</p><button>Add to cart</button>
<img class="shot" src="/blank.gif" data-src="../big.jpg">
<div class="member"><del>$40.00</del> $24.50</div><div class="split">$<b>21</b><b>95</b></div>
<p class="state">Sold out</p><p class="score">9/10</p>
<ul><li><b>Volume</b>: 1.7 l</li><li>Cord:</li><li>Lid: hinged</li></ul>
<table class="sheet"><tr><th>Body</th><td class="k">Type</td>
<td class="v">Steel<br>brushed</td></tr></table>
<table class="sheet"><tr><th>Base</th><td class="k">Type</td><td class="v">Round</td></tr></table>
<table><tr><th>Colour</th><td></td></tr><tr><th>EAN</th><td>4006381333931</td></tr></table>
</body></html>"""
PLAIN = "<html><body><div id='t'>Quiet Kettle</div><i id='c'>4711</i></body></html>"


def run(toml, html=PAGE, url=URL):
    return extract_with(Page(url, html), parse_rules(toml, "shop.toml"))


def product(toml, html=PAGE):
    return run(toml, html).products[0]


def test_no_rules_is_automatic_extraction():
    assert run("") == extract(Page(URL, PAGE))


def test_one_field_is_overridden_and_the_rest_stays():
    result = run('[fields]\nprice = ".member"')
    row = result.products[0]
    assert (row.price, row.currency, row.sku) == (Decimal("24.5"), "CAD", "K-1")
    assert result.origins["price"] == "rule: css .member"
    assert not result.origins["sku"].startswith("rule")


@pytest.mark.parametrize(
    ("field", "rule", "expected"),
    [
        ("name", '{ css = "h1", piece = 1 }', "Quiet Kettle"),
        ("brand", '"meta[name=maker]"', "Brew"),
        ("brand", '{ value = "Brew" }', "Brew"),
        ("brand", "false", None),
        ("sku", r"{ pattern = '-(\d+)\.html', value = 'N{1}' }", "N4711"),
        ("gtin", '{ label = "ean" }', "4006381333931"),
        ("gtin", '".price"', None),
        ("image", '"img.shot"', "https://shop.example/big.jpg"),
        ("category", '{ css = ".trail a", drop = [1, 0] }', "Kitchen > Kettles"),
        ("availability", '".state"', "out_of_stock"),
        (
            "availability",
            '[{ css = ".gone", value = "preorder" }, { value = "in_stock" }]',
            "in_stock",
        ),
        ("rating", '".score"', 4.5),
        ("list_price", '".member del"', 40),
        ("price", '".split"', Decimal("21.95")),
        ("price", '[".gone", ".member"]', Decimal("24.5")),
        ("price", '".gone"', None),
        ("price", '[".gone", "auto"]', 30),
    ],
)
def test_a_field(field, rule, expected):
    assert getattr(product(f"[fields]\n{field} = {rule}"), field) == expected


def test_specs_by_label_never_take_the_next_label_for_an_empty_value():
    labels = ("Volume", "Lid", "Cord", "Colour")
    specs = product("[specs]\n" + "\n".join(f'my{x} = {{ label = "{x}" }}' for x in labels)).specs
    assert [specs.get(f"my{label}") for label in labels] == ["1.7 l", "hinged", None, None]


def test_a_spec_table_keeps_headings_and_repeated_labels():
    row = product(
        '[spec_table]\ngroups = ".sheet"\nheading = "th"\nrows = "tr"\nlabel = ".k"\nvalue = ".v"'
    )
    assert row.specs == {"Type": "Steel brushed", "Base Type": "Round"}
    assert row.spec_sections == {"Type": "Body", "Base Type": "Base"}


def test_the_currency_is_overridden():
    assert product('currency = "nzd"').currency == "NZD"


def test_addresses_decide_what_is_a_product():
    rules = "[urls]\nproduct = '/p/'\nskip = 'gift'\n[fields]\nname = '#t'"
    assert not extract(Page(URL, PLAIN)).products
    assert product(rules, PLAIN).name == "Quiet Kettle"
    assert "urls.product" in run(rules, url="https://shop.example/blog/1").reason
    assert "urls.skip" in run(rules, url="https://shop.example/p/gift").reason
    assert "no name" in run(rules, "<html><body><p>Gone</p></body></html>").reason


def test_without_addresses_a_page_must_fit_the_rules():
    assert run("[fields]\nname = '#t'\nsku = '#c'", PLAIN).products
    assert not run("[fields]\nname = '#t'\nsku = '#other'", PLAIN).products


def test_rules_make_no_product_of_a_cut_off_page():
    rules = "[urls]\nproduct = '/p/'\n[fields]\nname = 'h1'\nprice = 'div'"
    assert not run(rules, "<html><body><h1>Kettle</h1><div>$12").products


def test_variants_keep_what_sets_them_apart():
    offers = ",".join(
        f'{{"@type": "Product", "name": "Quiet Kettle {size}", "sku": "{size}", '
        f'"offers": {{"price": "{price}", "priceCurrency": "USD"}}}}'
        for size, price in (("S", 30), ("L", 45))
    )
    html = f"""<html><head><script type="application/ld+json">{{"@type": "ProductGroup",
        "name": "Quiet Kettle", "hasVariant": [{offers}]}}</script></head>
        <body><h1>Quiet Kettle</h1><p class="price">$30</p><i>$28</i></body></html>"""
    rules = "[fields]\nbrand = { value = 'Brew' }\nprice = 'i'"
    rows = run(rules, html).products
    assert [(row.sku, row.price, row.brand) for row in rows] == [
        ("S", 28, "Brew"),
        ("L", 45, "Brew"),
    ]
    assert len(run(f"variants = false\n{rules}", html).products) == 1


def test_a_product_and_its_spec_page_find_each_other():
    rules, root = read_rules("pconline"), "https://phones.example/mobile/star/"
    main = run(rules, "<html><body><h1>星河 X1</h1><p>￥2999</p></body></html>", f"{root}123.html")
    rows = "".join(
        f"<tr><th>{k}</th><td>{v}</td></tr>"
        for k, v in (
            ("电池容量", "5000mAh"),
            ("屏幕尺寸", "6.7英寸"),
            ("重量", "190g"),
            ("系统", "Android"),
        )
    )
    second = f"<html><body><h1>星河 X1参数</h1><table>{rows}</table></body></html>"
    specs = run(rules, second, f"{root}123_detail.html")
    assert (main.spec_page, specs.spec_page_of) == (f"{root}123_detail.html", f"{root}123.html")
    [row] = join_pages(main, specs).products
    assert (row.name, row.sku, row.specs["电池容量"]) == ("星河 X1", "123", "5000mAh")
    assert specs.products[0].name == "星河 X1"


def test_a_block_page_at_a_product_address_is_no_product():
    html = "<html><body><h1>访问过于频繁</h1><p>请稍后再试</p></body></html>"
    assert not run(read_rules("pconline"), html, "https://a.example/mobile/star/1.html").products


@pytest.mark.parametrize("name", ["gsmarena", "pconline", "zol"])
def test_examples_load_by_name_or_path_and_write_back(name):
    text = read_rules(name)
    assert text == read_rules(EXAMPLES / f"{name}.toml")
    assert "checked against" in text.lower()
    rules = parse_rules(text, name)
    assert parse_rules(rules_text(rules), name) == rules


def test_an_unknown_name_lists_the_examples():
    with pytest.raises(UserError, match="gsmarena, pconline, zol"):
        read_rules("nowhere")


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[fields]\nprise = ".a"', "`fields.prise`.*Did you mean `price`"),
        ('[fields]\ncurrency = "USD"', "top of the file"),
        ('[fields]\nprice = { ccs = ".a" }', "`fields.price`.*Did you mean `css`"),
        ('[fields]\nprice = "//div[@id]"', "`fields.price`.*XPath"),
        ('[fields]\nprice = { css = "a", pattern = "(" }', "`fields.price`.*regular expression"),
        ('[fields]\nsku = { pattern = "a", value = "{1}" }', "`fields.sku`.*group"),
        ("[fields]\nprice = 5", "`fields.price`.*CSS selector"),
        ("[fields]\nname = false", "cannot be dropped"),
        ('price = ".a"', r"under a `\[fields\]`"),
        ('[url]\nproduct = "a"', "Did you mean `urls`"),
        ('[urls]\nproduct = "*.html"', "`urls.product`"),
        ('[spec_table]\nrows = "tr["', "`spec_table.rows`"),
        ('encoding = "klingon"', "`encoding`"),
        ('encoding = "base64"', "`encoding`"),
        ('currency = "yuan"', "`currency`"),
        ("fields = 3", "`fields`"),
        ("[fields", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(toml, message):
    with pytest.raises(UserError, match=f"^shop.toml: .*{message}"):
        parse_rules(toml, "shop.toml")
