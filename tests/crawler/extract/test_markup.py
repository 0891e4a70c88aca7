import json
from decimal import Decimal

import pytest

from crawler.extract import Page, extract

URL = "https://shop.example/products/trail-shoe"


def read(body, url=URL):
    return extract(Page(url, f"<title>Trail Shoe - Shop</title><body>{body}</body>"))


def ld(thing):
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def offer(price, **more):
    return {"@type": "Offer", "price": price, "priceCurrency": "EUR", **more}


def shoe(**more):
    return {"@type": "Product", "name": "Trail Shoe", **more}


SOURCES = {
    "graph with references": ld(
        {"@graph": [shoe(offers={"@id": "#o"}), offer("89.50") | {"@id": "#o"}]}
    ),
    "aggregate offer": ld(shoe(offers={"lowPrice": 89.5, "highPrice": 99, "priceCurrency": "EUR"})),
    "price specification": ld(
        shoe(offers={"priceSpecification": [offer(120, priceType="ListPrice"), offer(89.5)]})
    ),
    "beside other products": ld(
        [shoe(name="Wool Sock", offers=offer(9)), shoe(offers=offer(89.5))]
    ),
    "trailing comma": ld(shoe(offers=offer(89.5))).replace("}}", ",},}"),
    "after a broken block": '<script type="application/ld+json">{"a" 1</script>'
    + ld(shoe(offers=offer(89.5))),
    "microdata": """<div itemscope itemtype="http://schema.org/Product">
        <b itemprop="name">Trail Shoe</b><p itemprop="offers" itemscope>
        <i itemprop="price">89,50</i><meta itemprop="priceCurrency" content="EUR"></p></div>""",
    "RDFa": """<div vocab="https://schema.org/" typeof="Product"><b property="name">Trail Shoe</b>
        <p property="offers" typeof="Offer"><meta property="price" content="89.5">
        <meta property="priceCurrency" content="EUR"></p></div>""",
    "Open Graph": """<meta property="og:type" content="product">
        <meta property="product:price:amount" content="89.50">
        <meta property="product:price:currency" content="EUR">""",
    "Next.js": """<h1>Trail Shoe</h1><button>Add to cart</button><script id="__NEXT_DATA__">
        {"props": {"also": [{"name": "Trail Shoe Lace Set For Kids", "price": 4}], "product":
        {"price": {"amount": "89.5", "currencyCode": "EUR"}, "title": "Trail Shoe"}}}</script>""",
    "state in a string": r"""<h1>Trail Shoe</h1><script>self.__next_f.push([1,
        "5:{\"name\":\"Trail Shoe\",\"price\":{\"centAmount\":8950,\"currencyCode\":\"EUR\"}}"])
        </script>""".replace(",\n        ", ","),
}


@pytest.mark.parametrize("source", SOURCES)
def test_each_kind_of_markup_gives_the_offer(source):
    [row] = read(SOURCES[source]).products
    assert (row.name, row.price, row.currency) == ("Trail Shoe", Decimal("89.5"), "EUR")


def test_descriptive_fields():
    thing = shoe(
        brand={"name": "Fell &amp; Dale"},
        description="<p>Grips <b>wet</b> rock.</p>",
        gtin13="4006381333932",
        image=[{"url": "/shoe.jpg"}],
        aggregateRating={"ratingValue": 9, "bestRating": 10},
        offers=offer(0, availability="https://schema.org/PreOrder"),
    )
    [row] = read(ld(thing)).products
    assert (row.brand, row.description) == ("Fell & Dale", "Grips wet rock.")
    assert (row.image, row.rating) == ("https://shop.example/shoe.jpg", 4.5)
    assert (row.gtin, row.price, row.availability) == (None, None, "preorder")


SHOPIFY = {
    "title": "Trail Shoe",
    "variants": [
        {"id": 1, "title": "Low", "option1": "Low", "sku": "L", "price": 8000, "available": True},
        {"id": 2, "title": "Mid", "option1": "Mid", "sku": "M", "price": 9500, "available": False},
    ],
}
WOO = [
    {
        "attributes": {"attribute_pa_cut": "Low"},
        "sku": "L",
        "display_price": 80,
        "is_in_stock": True,
    },
    {
        "attributes": {"attribute_pa_cut": "Mid"},
        "sku": "M",
        "display_price": 95,
        "is_in_stock": False,
    },
]
SHOWN = '<h1>Trail Shoe</h1><p class="price">€80</p><button>Add to cart</button>'
MEMBERS = [
    shoe(sku="L", size="Low", offers=offer(80, availability="InStock")),
    shoe(sku="M", size="Mid", offers=offer(95, availability="OutOfStock")),
]
VARIANTS = {
    "product group": ld(shoe(hasVariant=MEMBERS) | {"@type": "ProductGroup"}),
    "products of one name": ld(MEMBERS),
    "Shopify": f"<script>var product = {json.dumps(SHOPIFY)};</script>",
    "WooCommerce": f"<form data-product_variations='{json.dumps(WOO)}'></form>",
    "drop-down": """<select name="variant"><option data-sku="L">Low - €80</option>
        <option data-sku="M">Mid - €95 (sold out)</option></select>""",
}


@pytest.mark.parametrize("source", VARIANTS)
def test_variants_become_offers(source):
    rows = read(SHOWN + VARIANTS[source]).products
    assert [(row.name, row.sku, row.price, row.currency, row.availability) for row in rows] == [
        ("Trail Shoe Low", "L", 80, "EUR", "in_stock"),
        ("Trail Shoe Mid", "M", 95, "EUR", "out_of_stock"),
    ]


def test_the_variant_in_the_address_comes_first():
    assert read(SHOWN + VARIANTS["Shopify"], URL + "?variant=2").products[0].sku == "M"


def test_variants_with_nothing_but_codes_are_one_product():
    thing = shoe(sku="TS", offers=[offer(80, sku="TS-1"), offer(80, sku="TS-2")])
    assert [row.sku for row in read(SHOWN + ld(thing)).products] == ["TS"]


@pytest.mark.parametrize(
    ("shown", "price", "list_price"),
    [
        ("<s>€100</s> <b>€75</b>", 75, 100),
        ("€75", 75, None),
        ("€100 <small>or €25/month</small>", 100, None),
        ("", 100, None),
    ],
)
def test_what_the_shopper_sees_overrules_stale_markup(shown, price, list_price):
    body = f'<h1>Trail Shoe</h1><p class="price">{shown}</p>{ld(shoe(offers=offer(100)))}'
    [row] = read(body).products
    assert (row.price, row.list_price) == (price, list_price)
