import json

from catalog import clock
from tests.crawler.crawls.shop import Answer, listing, product


def test_a_changed_price_is_searchable_and_in_the_history_and_the_rest_cost_a_304(
    shop, operator, specseek
):
    shop.stock(5)
    operator.crawl()
    shop.asked.clear()
    shop.pages["/item/2"] = product("Kettle 2", 7)
    assert "1 changed" in specseek("crawl", "--incremental").stderr
    assert shop.paths(200) == ["/item/2"]
    assert sorted(shop.paths(304)) == ["/", "/item/0", "/item/1", "/item/3", "/item/4"]
    assert json.loads(specseek("search", "kettle 2", "--json").stdout)["hits"][0]["price"] == 7
    [offer] = [offer for offer in operator.offers() if offer.name == "Kettle 2"]
    assert [point.price for point in offer.history] == [12, 7]


def test_a_list_is_revisited_as_often_as_it_changes_and_products_always(shop, operator, let_pass):
    shop.stock(1)
    shop.pages |= {"/": listing(["/still", "/busy"]), "/still": listing(["/item/0"])}
    visits = []
    for hour in range(10):
        shop.pages |= {"/busy": listing([f"/new/{hour}"]), f"/new/{hour}": product(f"Pan {hour}")}
        operator.crawl("incremental")
        visits += shop.paths()
        let_pass(clock.HOUR)
    assert visits.count("/busy") == visits.count("/item/0") == 10
    assert 3 <= visits.count("/still") <= 6


def test_a_push_fetches_only_its_pages(shop, operator, elsewhere):
    stock = shop.stock(3)
    operator.crawl()
    shop.pages |= {"/item/1": product("Kettle 1", 5), "/new": product("Pan", 8, listing(["/more"]))}
    job = operator.crawl("push", urls=[f"{shop.url}/item/1", f"{shop.url}/new", elsewhere.url])
    assert sorted(shop.paths()) == ["/item/1", "/new", "/robots.txt"]
    assert operator.prices() == stock | {"Kettle 1": 5, "Pan": 8}
    assert job.stats["errors"] == {"out_of_scope": 1} and not elsewhere.asked
    assert "out of scope" in operator.crawl("push", "failed", urls=[elsewhere.url]).message


def test_a_pushed_dead_link_is_confirmed_and_retired(shop, operator):
    shop.stock(3)
    operator.crawl()
    shop.pages["/item/1"] = Answer(410)
    operator.crawl("push", urls=[f"{shop.url}/item/1"])
    assert shop.paths(410) == ["/item/1"] * 2
    assert operator.prices().keys() == {"Kettle 0", "Kettle 2"}


def test_new_rules_reach_unchanged_pages(shop, operator):
    shop.stock(3)
    operator.crawl()
    operator.change(rules="[fields]\nprice = false")
    operator.crawl("incremental")
    assert set(operator.prices().values()) == {None}
