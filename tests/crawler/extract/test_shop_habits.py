"""What shops' themes and frameworks do to a page, and extraction must see through."""

import json
from decimal import Decimal

import pytest

from crawler.extract import Page, extract

BUY = "<button>Add to cart</button>"
PRICE = '<p class="price">$45</p>'
TITLE = "<h1>Norda Desk Lamp</h1>"


def read(body, url="https://shop.example/products/desk-lamp"):
    return extract(Page(url, f"<title>Norda Desk Lamp | Shop</title><body>{body}</body>"))


def product(body):
    return read(body).products[0]


def marked(availability):
    offer = {"price": 45, "priceCurrency": "USD", "availability": availability}
    thing = {"@type": "Product", "name": "Norda Desk Lamp", "offers": offer}
    return f'<script type="application/ld+json">{json.dumps(thing)}</script>'


def filler(count):
    return "".join(f"<p>Open picture {number}</p>" for number in range(count))


PRICES = {
    "streamed into a slot": f"""{TITLE}<template id="B:0"></template>{BUY}{filler(200)}
        <div hidden id="S:0"><template id="P:1"></template></div>
        <div hidden id="S:1"><b>$45</b></div>""",
    "in a section named as a template": f'{TITLE}<div id="price-template--7"><b>$45</b></div>{BUY}',
    "under the title's second copy": f"""<div>{TITLE}<p>Was voted best under $99</p>{filler(90)}
        <h2>Norda Desk Lamp</h2><b>$45</b></div>{BUY}""",
    "in a buying block ahead of the title": f"""<div>{PRICE}{BUY}</div>{filler(30)}
        <div><p class="price">$9</p></div>{filler(6)}{TITLE}""",
    "after a title that ends in a number": f"<h1>Norda Desk Lamp 2</h1><p>$<!---->45</p>{BUY}",
    "over a note of the price before tax": f"""{TITLE}<p class="price"><b class="price-old">$45</b>
        </p><p class="price">Ex tax: $37.50</p>{BUY}""",
    "before tax, beside a former price": f"""{TITLE}<p class="price"><s>$50</s></p>
        <p class="price">$45 ex VAT</p>{BUY}""",
    "labelled, with no sign": f"{TITLE}<p><b>Price</b>: <i>45.00</i></p>{BUY}",
    "beside a price for each use": f"{TITLE}<p>$2 per serving</p><p>$45</p>{BUY}",
    "as the low end of a range": f"{TITLE}<p>$45 - $60</p><p>Large $60</p><p>Tall $60</p>{BUY}",
    "beside a list price given twice": f"""{TITLE}<div class="price"><p>$45</p>
        <p>List price: $60</p><p>$60</p></div>{BUY}""",
    "beside a club's price": f"{TITLE}<p>Price: $45</p><p>Club price: $40</p>{BUY}",
    "in microdata with no product": f'{TITLE}<meta itemprop="price" content="45">{BUY}<p>SKU: 77',
    "in Chinese, after a coupon": f"{TITLE}<p>满199减20</p><p>京东价 <i>¥</i><b>45.00</b></p>{BUY}",
    "after a quantity table's heading": f"""{TITLE}{PRICE}<table><tr><td>10+<td class="price">$40
        <tr><td>50+<td class="price">$38</table>{BUY}""",
}


@pytest.mark.parametrize("habit", PRICES)
def test_the_price_is_found(habit):
    assert product(PRICES[habit]).price == Decimal(45)


@pytest.mark.parametrize(
    "notice",
    [
        "<p>We are sorry, but this article is not currently available. Do look at the others.</p>",
        "<p>Dieser Artikel ist leider nicht mehr bestellbar.</p>",
        "<p>К сожалению, этот товар закончился</p>",
        "<table><tr><td>Availability:<td>Not available</table>",
        "<p>库存：0</p>",
        '<p class="stock">0 in stock</p>',
        "<p>Bidding has ended</p>",
        "<p>SOLD</p>",
        '<p class="out-of-stock">Ekki til á lager</p>',
        '<a class="btn">Avise-me quando chegar</a>',
    ],
)
def test_a_notice_in_place_of_the_buy_button_overrules_markup(notice):
    assert product(TITLE + PRICE + notice + marked("InStock")).availability == "out_of_stock"


@pytest.mark.parametrize(
    "words",
    [
        "<p><b>12</b><i>sold</i></p>",
        "<p>NFC: not available</p>",
        "<p>This item is not available in your region</p>",
        '<p v-if="gone">Sold out</p>',
        "<p>{{ price }}</p><p>Sold out</p>",
        '<p class="price"><span class="badge">Sold out</span></p>',
        '<p class="stock">In stock</p><p>Sold out</p>',
        '<ul><li class="sold-out">Extra large</li></ul>',
        '<p>Sold out</p><form action="/cart/add"><button type="submit">Í körfu</button></form>',
        BUY + "<button>Sold out - notify me</button>",
    ],
)
def test_words_that_are_no_notice_leave_markup_standing(words):
    assert product(TITLE + PRICE + words + marked("InStock")).availability == "in_stock"


def test_a_stock_line_and_a_buy_button_overrule_markup():
    body = TITLE + PRICE + BUY + marked("https://schema.org/OutOfStock/")
    assert product(body).availability == "out_of_stock"
    assert product(f'{body}<p class="stock">3 in stock</p>').availability == "in_stock"


def test_hoping_for_stock_is_not_having_it():
    assert product(f"{TITLE}{PRICE}<p>Tell me when it is in stock</p>").availability is None


MENU = '<nav><a href="/brands/lumo">Lumo</a><a href="/brands/norda">Norda</a></nav>'


@pytest.mark.parametrize(
    ("before", "after", "brand"),
    [
        ("", "<p>Make / Manufacturer: Lumo</p>", "Lumo"),
        ("", '<p>By <a href="/brand/lumo">Lumo</a></p>', "Lumo"),
        (MENU, "", "Norda"),
        ('<a href="/brand/1">Lumo</a><a href="/brand/2">Halo</a>', "", None),
        ('<nav><a href="/brands/lumo/lamp">Lamp</a></nav>', "", None),
    ],
)
def test_brand(before, after, brand):
    assert product(before + TITLE + after + PRICE + BUY).brand == brand


def test_the_buying_form_gives_a_code():
    form = f'<form><input type="hidden" name="sku" value="DL-20">{BUY}</form>'
    assert product(TITLE + PRICE + form).sku == "DL-20"


def test_a_byline_is_not_the_name():
    html = """<title>Tides by Ana Reyes Ortega</title><h2>Tides of May<i>: A Novel</i></h2>
        <h3>by Ana Reyes Ortega</h3>""".replace("Tides by", "Tides of May by")
    found = extract(Page("https://shop.example/p/1", html + PRICE + BUY))
    assert found.products[0].name == "Tides of May: A Novel"


def test_words_for_screen_readers_are_not_part_of_the_name():
    heading = "<h1><span>Details about</span> Norda Desk Lamp</h1>"
    assert product(heading + PRICE + BUY).name == "Norda Desk Lamp"


def test_the_category_starts_below_the_shop():
    trail = """<div class="breadcrumb"><a href="/en">Shop.example</a><a href="/all">All products</a>
        <a href="/lights"><i>Lights</i><i>Lights</i></a><a href="/desk">Work</a></div>"""
    assert product(trail + TITLE + PRICE + BUY).category == "Lights > Work"


def test_a_label_with_no_value_is_no_spec():
    sheet = "<p><b>Finish:</b> <b>Power:</b> 9 W<br><b>Colour:</b> Red<br><b>Size:</b> *</p>"
    assert product(TITLE + PRICE + BUY + sheet).specs == {"Power": "9 W", "Colour": "Red"}


def test_prices_are_no_specs():
    sheet = "<ul><li>原价：¥60<li>现价：¥45<li>功率：9 W<li>颜色：红</ul>"
    assert product(TITLE + PRICE + BUY + sheet).specs == {"功率": "9 W", "颜色": "红"}


def test_a_review_form_is_not_a_spec_sheet():
    form = "<ul><li>Title: up to 40 letters<li>Verdict: be kind<textarea></textarea></ul>"
    assert product(TITLE + PRICE + BUY + form).specs == {}


def test_a_code_in_both_page_and_address_shows_a_product():
    assert read(f"{TITLE}<p>Item # DL7720</p>", "https://shop.example/lamp/DL7720.html").products
    assert not read(f"{TITLE}<p>Item # DL7720</p>", "https://shop.example/recalls.html").products


def test_a_home_page_is_known_through_tracking_parameters():
    body = f"{TITLE}<p>$45</p>{filler(60)}"
    assert read(body, "https://shop.example/?product_id=4").products
    assert not read(body, "https://shop.example/?utm_source=mail").products
