import pytest

from crawler.duplicates import resemblance, sketch_of
from tests.crawler.crawls.shop import Answer, listing, product, redirect

STORY = "<p>" + " ".join(f"Feature {n} of this handset is described here." for n in range(30))


def phone(name="Ridge X1 256GB", price=500, extra=""):
    return product(name, price, STORY + extra)


@pytest.mark.usefixtures("each_database")
def test_copies_collapse_into_one_offer_and_serve_as_fallbacks(shop, operator):
    shop.stock(4)
    copies = {"/p": phone(), "/mirror/p": phone(), "/p?view=full": phone(extra="<p>Seen 12 times")}
    shop.pages |= copies
    shop.pages["/"] = listing(shop.pages)
    operator.crawl()
    [offer] = [offer for offer in operator.offers() if "Ridge" in offer.name]
    assert {offer.url, *offer.fallback_urls} == {shop.url + path for path in copies}

    shop.pages |= dict.fromkeys(copies, phone(price=450))
    operator.crawl()
    shop.override = {offer.url.removeprefix(shop.url): Answer(404)}.get
    operator.crawl()
    [heir] = [offer for offer in operator.offers() if "Ridge" in offer.name]
    assert heir.id == offer.id and heir.url in offer.fallback_urls
    assert [point.price for point in heir.history] == [500, 450]
    assert {heir.url, *heir.fallback_urls} == set(offer.fallback_urls)


def test_an_offer_outlives_one_of_the_two_pages_that_show_it(shop, operator):
    shop.stock(4)
    for path in ("/a", "/bb"):
        story = "<p>" + " ".join(f"{path}{n * len(path)}{path}" for n in range(200))
        shop.pages[path] = product("Ridge X1", 500, story, sku="RX1")
    shop.pages["/"] = listing(shop.pages)
    operator.crawl()
    [offer] = [offer for offer in operator.offers() if offer.sku == "RX1"]
    del shop.pages[offer.url.removeprefix(shop.url)]
    operator.crawl()
    assert [each.id for each in operator.offers() if each.sku == "RX1"] == [offer.id]


def test_variants_are_not_duplicates(shop, operator):
    names = ["Ridge X1 256GB", "Ridge X1 512GB", "Ridge X2 256GB"]
    shop.pages = {f"/p/{n}": phone(name) for n, name in enumerate(names)}
    shop.pages["/"] = listing(shop.pages)
    operator.crawl()
    assert operator.prices() == dict.fromkeys(names, 500)


def test_a_copy_that_becomes_another_product_gets_its_own_offer(shop, operator):
    shop.pages = {"/": listing(["/a", "/bb"]), "/a": phone(), "/bb": phone()}
    operator.crawl()
    [offer] = operator.offers()
    shop.pages[offer.fallback_urls[0].removeprefix(shop.url)] = phone("Ridge X1 512GB", 600)
    operator.crawl()
    assert operator.prices() == {"Ridge X1 256GB": 500, "Ridge X1 512GB": 600}


def test_sketches_estimate_resemblance():
    assert resemblance(sketch_of(STORY), sketch_of(STORY + " Seen 12 times")) > 0.8
    assert resemblance(sketch_of(STORY), sketch_of("一款轻薄的手机，续航很长。" * 5)) == 0
    assert resemblance(sketch_of(""), sketch_of("")) == 1


def test_a_shop_that_moves_every_page_keeps_its_offers(shop, operator):
    shop.stock(6)
    operator.crawl()
    before = {offer.name: offer.id for offer in operator.offers()}
    shop.pages = {f"/new{path}": html for path, html in shop.pages.items() if path != "/"}
    shop.pages["/"] = listing(shop.pages)
    operator.configure(concurrency=1)
    operator.crawl()
    assert {offer.name: offer.id for offer in operator.offers()} == before
    assert all("/new/" in offer.url for offer in operator.offers())


def test_redirects_of_every_page_to_one_product_retire_nothing(shop, operator):
    prices = shop.stock(8)
    operator.crawl()
    shop.pages["/promo"] = product("Deal of the day", 5)
    shop.override = lambda path: redirect("/promo") if path.startswith("/item/") else None
    operator.crawl(ends="failed")
    assert len(operator.offers()) == len(prices)
    shop.override = lambda path: None
    operator.crawl()
    assert operator.prices() == prices
