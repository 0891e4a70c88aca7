from decimal import Decimal

import pytest

from crawler.extract import Page, extract

BUY = "<button>Add to cart</button>"


def read(body, url="https://shop.example/desk-lamp", heading="Desk Lamp"):
    html = f"<title>{heading} | Shop</title><body><main><h1>{heading}</h1>{body}</main></body>"
    return extract(Page(url, html))


def cards(count):
    card = '<div class="c"><a href="/{0}"><img src="{0}.jpg">Lamp {0}</a><b>${0}9</b>{1}</div>'
    return "<div>" + "".join(card.format(number + 1, BUY) for number in range(count)) + "</div>"


@pytest.mark.parametrize(
    ("body", "price"),
    [
        ('<p class="x1">$45.00</p>', "45"),
        ("<p><span>$</span><span>45</span><sup>50</sup></p>", "45.5"),
        ("<p><span>45</span><span>€</span><sup>50</sup></p>", "45.5"),
        ('<p class="price"><span>899</span><span>₽</span><span>41</span></p>', "899"),
        ('<p class="price"><i>¥</i><b>1.5</b><i>万</i></p>', "15000"),
        ('<p class="line-through">$60</p><p>$45</p>', "45"),
        ("<p><span>You save</span> <span>$15</span></p><p>$45</p>", "45"),
        ("<p><b>$4</b><span>/month</span></p><p>$45</p>", "45"),
        ('<p class="price" hidden>$10</p><p class="price">$45</p>', "45"),
        ('<p class="price">£37.50 ex VAT</p><p class="price">£45.00 inc VAT</p>', "45"),
        ('<div class="bundle"><p class="price">$99</p></div><p class="price">$45</p>', "45"),
        ('<p class="price">$45</p>' + cards(8), "45"),
    ],
)
def test_chooses_the_price(body, price):
    assert read(body + BUY).products[0].price == Decimal(price)


def test_a_recommendation_lends_neither_price_nor_stock():
    body = "<p>Price on request</p><h2>You may also like</h2>" + cards(1)
    found = read(body)
    assert (found.products[0].price, found.products[0].availability) == (None, None)
    assert "Lamp 1" not in found.main_text


@pytest.mark.parametrize(
    ("host", "currency"),
    [("shop.example", "USD"), ("shop.example.ca", "CAD"), ("shop.example.io", "USD")],
)
def test_the_country_settles_the_dollar(host, currency):
    assert read("<p>$45</p>" + BUY, f"https://{host}/lamp").products[0].currency == currency


@pytest.mark.parametrize(
    ("body", "state"),
    [
        (BUY, "in_stock"),
        ('<input type="submit" value="Ajouter au panier">', "in_stock"),
        ("<button disabled>Sold out</button>", "out_of_stock"),
        ("<p>Нет в наличии</p>", "out_of_stock"),
        ("<p>Nicht lieferbar</p>", "out_of_stock"),
        ("<p>품절</p>", "out_of_stock"),
        ('<p class="stock">Out of stock</p>' + BUY, "out_of_stock"),
        ("<button>立即预订</button>", "preorder"),
        ('<p style="display:none">Sold out</p>' + BUY, "in_stock"),
        ("<label>XL sold out</label>" + BUY, "in_stock"),
        ('<p class="stock">Out of stock in your store</p>' + BUY, "in_stock"),
        ("", None),
    ],
)
def test_stock(body, state):
    assert read('<p class="price">$45</p>' + body).products[0].availability == state


@pytest.mark.parametrize(
    ("body", "path", "sku"),
    [
        ("<p><b>货号：</b>DL-20</p>", "/item/778812", "DL-20"),
        ("<p>Item #<span>5521</span></p>", "/lamp", "5521"),
        ("", "/2024/lamp-778812.html", "778812"),
        ("", "/view?cat=3&product_id=41", "41"),
        ("", "/lamp-60w", None),
    ],
)
def test_sku(body, path, sku):
    found = read(f"<p>$45</p>{BUY}{body}", f"https://shop.example{path}")
    assert found.products[0].sku == sku


def test_lists_and_articles_yield_nothing():
    prose = "<p>" + "A good lamp cost $20 a decade ago, and lasts far longer than it did. " * 3
    for body, kind in (cards(8), "list"), (cards(2), "list"), (prose, "article"):
        found = read(body, heading="Lamps")
        assert (found.kind, found.products) == (kind, [])


def test_linked_documents():
    found = read(
        f'<p>$45</p>{BUY}<a href="/m.pdf#page=2">Manual</a>'
        '<footer><a href="/terms.pdf">Terms</a></footer>'
    )
    assert found.documents == ["https://shop.example/m.pdf"]


@pytest.mark.parametrize(
    "sheet",
    [
        "<table><tr><td>Power<td>9 W<tr><td>Colour<td>Red</table>",
        "<table><tr><th>Power<td>9 W<th>Colour<td>Red</table>",
        "<dl><div><dt>Power:</dt><dd>9 W</dd></div><div><dt>Colour:</dt><dd>Red</dd></div></dl>",
        "<ul><li>Power: 9 W<li><b>Colour:</b> Red</ul>",
        "<p><b>Power</b>: 9 W<br><b>Colour</b>: Red</p>",
        '<div class="specs" hidden><p><span>Power</span><span>9 W</span>'
        "<p><span>Colour</span><span>Red</span></div>",
    ],
)
def test_spec_layouts(sheet):
    chart = "<table><tr><th>Size<th>A<th>B<tr><td>S<td>1<td>2</table>"
    [row] = read(f"<p>$45</p>{BUY}{chart}<h2>Details</h2>{sheet}").products
    assert row.specs == {"Power": "9 W", "Colour": "Red"}
    assert set(row.spec_sections.values()) == {"Details"}


def test_repeated_labels_all_survive():
    sheet = """
        <table><tr><th rowspan="3">Display<td>Type<td>OLED
        <tr><td>Size<td>6.1 inches<tr><td>&nbsp;<td>Always on</table>
        <table><tr><th rowspan="2">Battery<td>Type<td>4000 mAh
        <tr><td>Charging<td>30W<br>Qi</table>"""
    [row] = read(f"<p>$45</p>{BUY}{sheet}").products
    assert row.specs == {
        "Display Type": "OLED",
        "Size": "6.1 inches; Always on",
        "Battery Type": "4000 mAh",
        "Charging": "30W; Qi",
    }
    assert list(row.spec_sections.values()) == ["Display", "Display", "Battery", "Battery"]
