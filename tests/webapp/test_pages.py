import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from protego import Protego
from selectolax.lexbor import LexborHTMLParser

from catalog.curation import add_rule
from webapp import create_app
from webapp.chart import History, chart
from webapp.theme import DARK_SURFACE, LIGHT_SURFACE, contrast, readable
from webapp.wording import marked


def parsed(client, path):
    response = client.get(path)
    assert response.status_code == 200
    return LexborHTMLParser(response.text)


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def link(page, selector):
    return page.css_first(selector).attributes["href"]


def test_a_family_is_one_card_with_its_key_specs(client):
    page = parsed(client, "/search?q=mate+70&sort=price_asc&category=Electronics+>+Phones")
    (card,) = texts(page, "#matches .row")
    for fact in ("2 variants", "from CN¥4,999", "3 shops", "256 / 512 GB", "5000 mAh"):
        assert fact in card
    assert texts(page, "#matches h3") == ["Huawei Mate 70"]


@pytest.mark.parametrize("rest", ["price_min=5500", "sort=price_desc"])
def test_a_card_shows_the_variant_that_earned_its_place(client, rest):
    page = parsed(client, f"/search?q=mate+70&category=Electronics+>+Phones&{rest}")
    (card,) = texts(page, "#matches .row")
    assert "512GB" in card and "CN¥5,999" in card and "4,999" not in card


def test_a_family_card_leads_to_its_cheapest_variant(own_client, shop):
    home, client = own_client()
    shop.stock(home, "North", [shop.phone("Xiaomi 15", "Xiaomi", None, storage=128)])
    shop.stock(home, "South", [shop.phone("Xiaomi 15", "Xiaomi", 3999, storage=256)])
    shop.stock(home, "East", [shop.phone("Xiaomi 15", "Xiaomi", 4999, storage=512)])
    page = parsed(client, "/search?q=xiaomi+15&sort=newest")
    (card,) = texts(page, "#matches .row")
    assert all(fact in card for fact in ("from CN¥3,999", "3 shops", "128 – 512 GB"))
    assert "256GB" in texts(parsed(client, link(page, "#matches h3 a")), "h1")[0]


def test_a_facet_does_not_narrow_itself(client):
    page = parsed(client, "/search?category=Electronics+>+Phones&brand=Xiaomi")
    assert {"Samsung2", "Xiaomi1"} <= set(texts(page, "#facet-brand .option"))
    assert texts(page, ".chip") == ["Category: Phones", "Brand: Xiaomi"]


def test_a_bar_of_a_histogram_selects_its_range(client):
    page = parsed(client, "/search?category=Electronics+>+Phones")
    cheapest = parsed(client, link(page, "#facet-price .histogram a"))
    assert "Galaxy S24" in texts(cheapest, "#matches h3")[0]


def test_a_sort_read_from_the_words_is_a_chip(client):
    page = parsed(client, "/search?q=最便宜的+huawei")
    assert texts(page, ".chip") == ["Sort: Lowest price"]
    assert texts(page, ".tabs [aria-current]") == ["Lowest price"]
    assert link(page, ".chip") == "/search?q=huawei"


def test_a_correction_offers_the_original(client):
    page = parsed(client, "/search?q=samsnug")
    assert texts(page, ".correction strong")[0].lower() == "samsung"
    original = parsed(client, link(page, ".correction a"))
    assert not original.css("#matches") and not original.css(".correction")
    assert texts(original, ".nothing a")[0].lower() == "samsung"


def test_partial_matches_are_labelled(client):
    page = parsed(client, "/search?q=xiaomi+cable")
    assert "No product matches" in texts(page, ".nothing h2")[0]
    assert len(page.css("#near-matches .badge")) == len(page.css(".row")) > 0


def test_filters_that_only_fail_together_are_dropped_together(client):
    page = parsed(client, "/search?q=xiaomi&price_max=5&brand=Samsung")
    assert link(page, ".alternatives a") == "/search?q=xiaomi"


def test_a_page_past_the_end_leads_to_the_last(client):
    assert client.get("/search?q=cable&page=9").location == "/search?q=cable&page=2"


def test_a_sold_out_offer_is_marked_and_never_the_lowest(client, product_id):
    page = parsed(client, f"/products/{product_id('mate 70 256GB')}")
    assert texts(page, ".offer h3") == ["North Lowest price", "South", "East"]
    assert "Sold out" in texts(page, ".offer.lapsed")[0]
    product, _ = json.loads(page.css_first("[type='application/ld+json']").text())
    assert (product["offers"]["lowPrice"], product["offers"]["offerCount"]) == (4999, 2)
    assert link(page, "[rel=canonical]") == product["url"]
    assert client.get(page.css_first(".overview img").attributes["src"]).mimetype == "image/webp"


def test_only_plain_listings_are_for_search_engines(client):
    robots = Protego.parse(client.get("/robots.txt").text)
    for path, wanted in [
        ("/search?brand=Xiaomi", True),
        ("/search?brand=Xiaomi&in_stock=1", False),
        ("/search?q=xiaomi", False),
    ]:
        page = parsed(client, path)
        assert bool(page.css("[rel=canonical]")) == (not page.css("[content=noindex]")) == wanted
        assert robots.can_fetch(f"http://localhost{path}", "bot") == wanted


def test_the_sitemap_lists_every_product_once(client, monkeypatch):
    def locations(url):
        return [
            loc.text for loc in ElementTree.fromstring(client.get(url).data).findall(".//{*}loc")
        ]

    monkeypatch.setattr("webapp.discovery.PRODUCTS_PER_SITEMAP", 20)
    listed = [url for part in locations("/sitemap.xml") for url in locations(part)]
    hits = client.get("/api/search?fold=0&limit=100").json["hits"]
    assert sorted(listed[2:]) == sorted(f"http://localhost/products/{hit['id']}" for hit in hits)
    assert client.get("/sitemap-9.xml").status_code == 404


def test_an_empty_site_with_its_own_name_and_colour(own_client):
    _, client = own_client(name="Q&A <shop>", colour="#006400", public_url="https://p.example/")
    for path in ("/", "/browse", "/search", "/search?q=x", "/compare", "/compare?id=7"):
        assert texts(parsed(client, path), ".logo") == ["Q&A <shop>"]
    assert "--brand:#006400" in client.get("/theme.css").text
    assert ElementTree.fromstring(client.get("/icon.svg").data)[0].get("fill") == "#006400"
    description = ElementTree.fromstring(client.get("/opensearch.xml").data)
    assert description.find("{*}Url").get("template") == "https://p.example/search?q={searchTerms}"


@pytest.mark.parametrize("path", ["/", "/search?q=a", "/missing", "/search?page=x"])
def test_every_page_has_the_policy(client, path):
    policy = client.get(path).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@given(st.binary(min_size=3, max_size=3), st.sampled_from([LIGHT_SURFACE, DARK_SURFACE]))
def test_any_colour_gives_readable_text(colour, surface):
    assert contrast(readable(f"#{colour.hex()}", surface), surface) >= 4.5


def test_highlights_escape_and_may_overlap():
    assert marked("a<b>c", [(2, 4), (1, 3)]) == "a<mark>&lt;b</mark><mark>&gt;</mark>c"


def test_a_chart_steps_and_leaves_gaps():
    week = 7 * 86_400
    changes = [(0, 20), (week, 10), (2 * week, None), (3 * week, 30)]
    drawn = chart("USD", [History("North", changes, 4 * week)])
    assert drawn.lines[0].path == "M0.0 50.0H25.0L25.0 75.0H50.0M75.0 25.0H100.0"
    assert (drawn.lowest.price, drawn.lowest.at) == (10, week)


@given(st.lists(st.integers(0, 10**11), min_size=1, max_size=5))
def test_every_price_lies_within_the_chart(cents):
    drawn = chart("USD", [History("North", [(at, c / 100) for at, c in enumerate(cents)], 9)])
    assert all(0 <= point.x <= 100 and 0 <= point.y <= 100 for point in drawn.lines[0].points)
    assert 2 <= len(drawn.prices) <= 7


def test_a_blocked_product_is_gone_everywhere(own_client, shop):
    home, client = own_client()
    for price in (900, 800):
        sizes = [shop.phone("Xiaomi 15", "Xiaomi", price + size, size) for size in (256, 512)]
        shop.stock(home, "North", sizes)
    blocked, kept = (hit["id"] for hit in client.get("/api/search?fold=0").json["hits"])
    with home.database.writing() as connection:
        add_rule(connection, "block_product", str(blocked))
    client = create_app(home).test_client()
    assert client.get(f"/products/{blocked}").status_code == 404
    assert client.get(f"/api/products/{blocked}").status_code == 404
    for path in ("/", "/search?fold=0", "/sitemap-1.xml", f"/compare?id={blocked},{kept}"):
        linked = re.findall(r"/products/(\d+)", client.get(path).text)
        assert set(linked) == {str(kept)}, path
    assert not parsed(client, f"/products/{kept}").css(".switcher")


def test_chinese_pages_give_a_brand_both_its_names(app):
    page = parsed(app.test_client(), "/search?brand=Xiaomi&lang=zh")
    assert texts(page, ".chip") == ["品牌：Xiaomi 小米"]


def test_a_foreign_price_shows_its_worth_and_has_its_own_chart(own_client, shop, monkeypatch):
    monkeypatch.setenv("SPECSEEK_RATES", "USD=7")
    home, client = own_client()
    shop.stock(home, "North", [shop.phone("Xiaomi 15", "Xiaomi", 3999)])
    shop.stock(home, "West", [shop.phone("Xiaomi 15", "Xiaomi", 500, currency="USD")])
    results = parsed(client, "/search")
    assert texts(results, ".cost") == ["from $500 ≈ CN¥3,500"]
    assert texts(parsed(client, link(results, ".row a")), ".lowest-label") == ["$500", "CN¥3,999"]


@pytest.mark.parametrize(("code", "name"), [("en", "Huawei Mate 70"), ("zh", "华为 Mate 70")])
def test_a_product_is_named_in_the_language_of_the_reader(own_client, shop, code, name):
    home, client = own_client()
    for source, model in (("North", "Huawei Mate 70"), ("南方", "华为 Mate 70")):
        shop.stock(home, source, [shop.phone(model, "Huawei", 10, storage=n) for n in (256, 512)])
    page = parsed(client, f"/search?q=mate&lang={code}")
    assert texts(page, "#matches h3") == [name]
    product = parsed(client, link(page, "#matches h3 a"))
    assert texts(product, "h1")[0].startswith(f"{name} 12GB")
    assert len(product.css(".offer")) == 2
