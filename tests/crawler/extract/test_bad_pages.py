import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extract import Page, decode, extract
from crawler.extract.page import MAX_CHARACTERS, MAX_TAGS

URL = "https://shop.example/kettle"
OFFER = '<h1>Kettle</h1><p class="price">$1299</p><button>Add to cart</button>'
BAD = {
    "longer than": lambda: OFFER + " " * MAX_CHARACTERS,
    "tags": lambda: OFFER + "<br>" * MAX_TAGS,
    "nested": lambda: "<div>" * 50_000 + OFFER + "</div>" * 50_000,
    "binary": lambda: decode(bytes(range(256)) * 20),
    "truncated": lambda: '<html><body><div><h1>Kettle</h1><span class="price">$12',
    "no product markup": lambda: "",
    "no body": lambda: "<frameset></frameset>",
}


@pytest.mark.parametrize("reason", BAD)
def test_a_bad_page_gives_a_reason_and_no_product(reason):
    found = extract(Page(URL, BAD[reason]()))
    assert found.products == []
    assert reason in found.reason


def test_a_broken_address_gives_a_reason():
    assert "address is not valid" in extract(Page("https://[", OFFER)).reason


def test_depth_short_of_the_limit_is_read():
    found = extract(Page(URL, "<div>" * 1_500 + OFFER + "</div>" * 1_500))
    assert found.products[0].price == 1299


@pytest.mark.parametrize(
    "noise",
    [
        '<base href="http://[broken"><img src="kettle.jpg" alt="Kettle">',
        '<script type="application/ld+json">' + '{"Product":' * 5_000 + "</script>",
        '<a href="http://[broken/a.pdf">Manual</a>',
        r'<script type="application/ld+json">{"@type": "Product", "image": "\ud800"}</script>',
        '<div itemprop="description">' * 1_500 + "word " * 1_000_000 + "</div>" * 1_500,
    ],
    ids=["base", "deep json", "link", "half a character", "nested properties"],
)
def test_a_broken_part_costs_nothing_else(noise):
    [row] = extract(Page(URL, OFFER + noise)).products
    assert b'"price":"1299"' in msgspec.json.encode(row)


KEYS = "@id @graph name offers price sku brand image hasVariant variants availability url"
KEYS += " priceSpecification aggregateRating ratingValue additionalProperty value gtin13 amount"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=12,
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), JSON), st.sampled_from(["ld+json", "json"]))
def test_markup_of_any_shape_leaves_a_sound_product(fields, kind):
    block = json.dumps(fields | {"@type": "Product", "name": "Kettle"}).replace("<", "")
    found = extract(Page(URL, f'{OFFER}<script type="application/{kind}">{block}</script>'))
    assert found.products[0].price == 1299
    assert msgspec.json.decode(msgspec.json.encode(found), type=type(found)) == found


PIECES = """<h1>|</h1>|<h2>|</h2>|<table>|<tr>|<td>|<th rowspan=2>|</table>|<dl>|<dt>|<dd>|<li>
<del>|<sup>|<div class=price>|<div class=specs>|</div>|<span>|</span>|<a href=/x>|</a>
<img src=a>|<button>|Brand|:|SKU:|$|12|.|99|€|Related|Specs|Overview|Sold out
Add to cart|Kettle
<b itemscope itemprop=brand>"""


@given(st.lists(st.sampled_from(PIECES.replace("\n", "|").split("|")), max_size=60))
def test_tag_soup_gives_a_product_or_a_reason(pieces):
    found = extract(Page(URL, "".join(pieces) + "</body></html>"))
    assert bool(found.products) != bool(found.reason)
