import re
from decimal import Decimal

import pytest

from catalog.errors import UserError
from crawler.extract import Page
from crawler.extract.learn import Example, learn
from crawler.extract.learn_urls import similar_links, url_pattern
from crawler.extract.rules import extract_with, parse_rules

BOOKS = [
    ("Salt Roads", "Tern Press", "12.50", "Travel"),
    ("The Ninth Lamp", "Lowfield & Co", "8.00", "Crime"),
    ("春山记", "南窗出版社", "1,204.00", "Poetry"),
    ("Paper Tides", "Quay Books", "31.99", "Travel"),
    ("Under Glass", "Fen House", "5.25", "Science"),
]


def page(number, sale=False):
    """Rows shift and generated names change from page to page, and a sidebar never does."""
    title, publisher, price, shelf = BOOKS[number]
    extra = "<tr><td>Series</td><td>Two</td></tr>" * (number % 2)
    cost = (
        f"<div class='deal'><s>£9,999</s> £{price}</div>"
        if sale
        else f"<em class='cost'>£{price}</em>"
    )
    return Page(
        f"https://books.example/item/{7000 + number}.html",
        f"""<html><head><title>Bookshop</title></head><body>
        <div class="best"><a href="/item/7000.html">Salt Roads</a><u class="tag">£12.50</u></div>
        <div class="way"><a href="/">Start</a><a href="/b">Books</a><a href="/s">{shelf}</a></div>
        <div id="box{9000 + number}"><div class="hd">{title}<span> (paperback)</span></div>{cost}
        <img class="cover" src="/c/{number}.jpg">
        <p class="small">Printed on {100 + number} pages in all</p>
        <table>{extra}<tr><td>Publisher</td><td>{publisher}</td></tr></table></div>
        <a href="/item/7004.html#top">Next</a><a href="https://other.example/item/7003.html">Ad</a>
        </body></html>""",
    )


def example(number, **options):
    title, publisher, price, shelf = BOOKS[number]
    values = {"name": title, "price": price, "Publisher": publisher, "Pages": str(100 + number)}
    values |= {
        "sku": str(7000 + number),
        "category": f"Books > {shelf}",
        "image": f"/c/{number}.jpg",
    }
    return Example(page(number, **options), values)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_rules_hold_on_pages_never_seen(count):
    learned = learn([example(number) for number in range(count)], [page(2), page(3)])
    [row] = extract_with(page(4), parse_rules(learned.toml, "learned")).products
    assert learned.warnings == []
    assert (row.name, row.price, row.currency) == ("Under Glass", Decimal("5.25"), "GBP")
    assert (row.sku, row.category) == ("7004", "Books > Science")
    assert row.image == "https://books.example/c/4.jpg"
    assert (row.specs["Publisher"], row.specs["Pages"]) == ("Fen House", "104")


def test_other_pages_are_shown_with_what_they_yield():
    [tried] = learn([example(0), example(1)], [page(2)]).others
    assert (tried.url, tried.values["name"], tried.values["price"]) == (
        page(2).url,
        "春山记",
        "1204",
    )


def test_two_layouts_give_a_rule_with_a_fallback():
    rules = learn([example(1), example(2, sale=True)]).rules
    for sale in (False, True):
        assert extract_with(page(3, sale=sale), rules).products[0].price == Decimal("31.99")


def test_learned_rules_make_no_product_of_other_pages():
    rules = learn([example(0), example(1)]).rules
    about = "<html><body><div class='hd'>About us</div><p>We sell books.</p></body></html>"
    for url in ("https://books.example/about", "https://books.example/item/1234.html"):
        assert not extract_with(Page(url, about), rules).products


def test_one_field_is_corrected_and_the_other_rules_stay():
    before = "currency = 'EUR'\n[urls]\nproduct = '/item/'\n[fields]\nname = '.hd'\nprice = '.tag'"
    learned = learn([Example(page(1), {"price": "8", "brand": ""})], rules_toml=before)
    [row] = extract_with(page(3), learned.rules).products
    assert (row.name, row.price, row.currency) == (
        "Paper Tides (paperback)",
        Decimal("31.99"),
        "EUR",
    )
    assert learned.rules.fields["brand"] == []
    assert learned.rules.urls == parse_rules(before, "before").urls


def test_a_value_that_is_not_there_is_reported_and_the_rest_is_learned():
    learned = learn([Example(page(1), {**example(1).values, "Binding": "Cloth"})])
    assert "No rule was learned for Binding" in learned.warnings[0]
    assert "price" in learned.rules.fields


def test_page_text_cannot_break_out_of_the_rules():
    label = 'it\'s "x" \\ ]'
    html = f"<html><body><h1>Lamp</h1><dl><dt>{label}</dt><dd>Brass</dd></dl></body></html>"
    learned = learn(
        [Example(Page("https://a.example/p/1", html), {"name": "Lamp", label: "Brass"})]
    )
    assert learned.examples[0].result.products[0].specs[label] == "Brass"


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "between 1 and"),
        ([Example(page(0), {})], "give the values"),
        ([Example(page(0), {"price": "cheap"})], "not a valid price"),
        ([Example(page(0), {"prices": "1"})], "Did you mean `price`"),
        ([Example(page(0), {"name": "Elsewhere"})], "not on the page"),
        ([Example(Page("https://a.example/", "%PDF-1.4"), {"name": "x"})], "binary"),
    ],
)
def test_bad_examples_are_refused_with_the_cause(examples, message):
    with pytest.raises(UserError, match=message):
        learn(examples)


@pytest.mark.parametrize(
    ("paths", "like", "unlike"),
    [
        (["/p/lamp"], "/p/desk?ref=1", "/c/desks"),
        (["/m/star/123.html", "/m/moon/4567.html"], "/m/sun/89.html", "/m/sun/list.html"),
        (["/shop/lamp_1/index.html"], "/shop/desk_22/index.html", "/shop/page-2.html"),
        (["/item.php?id=1"], "/item.php?id=2", "/list.php?id=2"),
    ],
)
def test_the_shape_of_addresses(paths, like, unlike):
    pattern = url_pattern([f"https://a.example{path}" for path in paths])
    assert re.search(pattern, f"https://a.example{like}")
    assert not re.search(pattern, f"https://a.example{unlike}")


def test_pages_to_try_are_links_of_the_same_shape_and_host():
    assert similar_links([page(0)]) == ["https://books.example/item/7004.html"]
