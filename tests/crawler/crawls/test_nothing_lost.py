import subprocess
import sys
import threading

import pytest

from catalog import clock, jobs
from catalog.home import Home
from catalog.pictures import wanted_pictures
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import store_rows
from tests.crawler.crawls.conftest import Operator
from tests.crawler.crawls.shop import Answer, links, listing, page, picture, product, redirect


def everywhere(answer, *, spared=("/robots.txt", "/sitemap.xml")):
    return lambda path: None if path in spared else answer


def test_outages_and_block_pages_keep_every_product_searchable(shop, operator):
    stock = shop.stock(30)
    operator.crawl()
    for override, cause in (
        (everywhere(Answer(503), spared=()), "robots.txt answers 503"),
        (everywhere(Answer(503)), "answers 503"),
        (everywhere(page("Access denied", "Please solve the captcha."), spared=()), "blocking us"),
        (everywhere(page("Un instant", "Nous vérifions.")), "product pages show no product"),
        (everywhere(page("Closed", links("abcdefgh"))), "30 of 30 product pages show no"),
        (everywhere(Answer(403)), "blocking us"),
        (everywhere(Answer(404)), "30 of 30 product pages are missing"),
    ):
        shop.override = override
        assert cause in operator.crawl(ends="failed").message
        assert {card.name: card.price for card in operator.search("kettle")} == stock
    shop.override = lambda path: product("Kettle 3", 4) if path == "/item/3" else None
    operator.crawl("incremental")
    assert operator.prices() == stock | {"Kettle 3": 4}


@pytest.mark.parametrize("answer", [Answer(403), page("Un instant")])
def test_a_site_that_blocks_us_is_not_asked_for_every_page(shop, operator, answer):
    shop.stock(200)
    operator.crawl()
    shop.override = everywhere(answer)
    for _ in range(2):
        operator.crawl(ends="failed")
        assert len(shop.asked) < 50


def test_a_few_broken_pages_do_not_fail_the_run(shop, operator):
    stock = shop.stock(12)
    operator.crawl()
    shop.pages["/item/3"] = Answer(500)
    assert operator.crawl().stats["errors"] == {"http_500": 1}
    assert operator.prices() == stock


def test_a_redesign_that_empties_the_price_fails_and_keeps_it(shop, operator, let_pass):
    stock = shop.stock(6)
    operator.crawl()
    shop.pages |= {f"/item/{n}": product(f"Kettle {n}", None, sku=f"K{n}00") for n in range(6)}
    for _ in range(2):
        assert "6 of 6 product pages lost their price" in operator.crawl(ends="failed").message
        assert operator.prices() == stock
        let_pass(30 * clock.DAY)


def test_one_product_may_lose_its_price(shop, operator):
    stock = shop.stock(6)
    operator.crawl()
    shop.pages["/item/1"] = product("Kettle 1", None, sku="K100")
    operator.crawl()
    assert operator.prices() == stock | {"Kettle 1": None}


@pytest.mark.usefixtures("each_database")
def test_a_lasting_loss_of_another_field_is_believed_in_the_end(shop, operator, let_pass):
    shop.stock(4)
    plain = dict(shop.pages)
    shop.pages |= {f"/item/{n}": product(f"Kettle {n}", brand="Brightpot") for n in range(4)}
    operator.crawl()
    shop.pages = plain
    assert "lost their brand" in operator.crawl(ends="failed").message
    let_pass(8 * clock.DAY)
    operator.crawl()
    assert {offer.brand for offer in operator.offers()} == {None}


@pytest.mark.parametrize("answer", [Answer(404), Answer(410), redirect("/")])
def test_a_page_that_goes_retires_only_its_offer_which_returns_with_it(shop, operator, answer):
    shop.stock(5)
    operator.crawl()
    before = {offer.name: offer.id for offer in operator.offers()}
    shop.override = {"/item/1": answer}.get
    assert operator.crawl("incremental").stats["retired"] == 1
    assert operator.prices().keys() == before.keys() - {"Kettle 1"}
    shop.override = {}.get
    operator.crawl("incremental")
    assert {offer.name: offer.id for offer in operator.offers()} == before


def test_a_404_that_is_not_confirmed_retires_nothing(shop, operator):
    stock = shop.stock(5)
    operator.crawl()
    once = {"/item/1": Answer(404)}
    shop.override = lambda path: once.pop(path, None)
    assert operator.crawl().stats["retired"] == 0
    assert operator.prices() == stock


def test_a_page_that_shows_no_product_is_believed_after_a_day(shop, operator, let_pass):
    stock = shop.stock(5)
    operator.crawl()
    shop.pages["/item/1"] = page("Sorry")
    operator.crawl()
    assert operator.prices() == stock
    let_pass(clock.DAY)
    assert operator.crawl().stats["retired"] == 1


def test_a_site_that_stays_down_is_demoted_until_it_is_back(home, shop, operator, let_pass):
    def order():
        return [card.offers[0].source for card in operator.search("kettle")]

    shop.stock(2)
    operator.crawl()
    with home.database.writing() as connection:
        store_rows(home, connection, source_named(connection, "feed").id, [Row(name="Kettle 9")])
    assert order() == ["shop", "shop", "feed"]
    shop.override = everywhere(Answer(500))
    operator.crawl(ends="failed")
    assert operator.site.down_since is None
    let_pass(clock.DAY)
    operator.crawl(ends="failed")
    assert operator.site.down_since
    assert order() == ["feed", "shop", "shop"]
    shop.override = {}.get
    operator.crawl()
    assert order() == ["shop", "shop", "feed"]


def test_killed_at_three_points_and_rerun_gives_the_same_catalogue(shop, operator, tmp_path):
    def catalogue(of):
        return sorted(
            (offer.name, offer.url, offer.price, len(offer.history)) for offer in of.offers()
        )

    for n in range(60):
        shop.pages[f"/item/{n}"] = product(f"Kettle {n}", 10 + n, image=f"/pictures/{n}.png")
        shop.pages[f"/pictures/{n}.png"] = picture((80, 80 + n))
    for number in range(6):
        items = [f"/item/{10 * number + n}" for n in range(10)]
        following = links([f"/?page={number + 1}"], "next")
        shop.pages[f"/?page={number}" if number else "/"] = listing(items, following)
    with Home(tmp_path / "unbroken") as home:
        unbroken = Operator(home, shop)
        assert unbroken.crawl().stats["images"] == 60
        expected = catalogue(unbroken)

    stored = []
    for fatal in ("/item/5", "/?page=3", "/item/55"):
        is_reached, is_killed = threading.Event(), threading.Event()

        def hold(path, fatal=fatal, is_reached=is_reached, is_killed=is_killed):
            if path == fatal:
                is_reached.set()
                is_killed.wait()

        shop.override = hold
        with operator.home.database.writing() as connection:
            job = jobs.request(connection, "crawl", operator.site_id, {"mode": "full"})
        with subprocess.Popen([sys.executable, "-m", "crawler", str(job.id)]) as crawler:
            was_reached = is_reached.wait(120)
            crawler.kill()
        is_killed.set()
        assert was_reached
        stored.append(len(operator.offers()))
    assert stored == sorted(stored) and 0 < stored[-1] < 60
    resumed = operator.crawl()
    assert resumed.stats["products"] == 60 - stored[-1]
    assert catalogue(operator) == expected and len(expected) == 60
    with operator.home.database.reading() as connection:
        assert not wanted_pictures(connection, operator.site_id, 0, 10, None)
