import pytest

from catalog import dead_links, jobs
from catalog.site_changes import register
from catalog.store import store_rows
from indexer.engines import open_engine
from indexer.sync import sync

SHOP = "http://127.0.0.1:1"  # never fetched: these tests run no scheduler


@pytest.fixture
def site(own_client, shop):
    """Product 1 is crawled, and product 2 imported."""
    home, client = own_client()
    site = register(home, SHOP)
    with home.database.writing() as connection:
        store_rows(home, connection, site.id, [shop.offer("Kettle", 9, url=f"{SHOP}/k")], page_id=1)
    shop.stock(home, "feed", [shop.offer("Toaster", 9)])
    return home, client


@pytest.mark.usefixtures("each_database")
def test_reports_ask_for_one_recheck_and_retire_nothing(site):
    home, client = site
    connection = home.database.held()
    response = client.post("/products/1/offers/1/report", data={"url": "https://other.example/"})
    assert response.location.startswith("/products/1?")
    [job] = jobs.active(connection)
    assert job.arguments == {"mode": "push", "urls": [f"{SHOP}/k"]}
    with home.database.writing() as writer:
        jobs.finish(writer, job.id, "done", {})
    client.post("/products/1/offers/1/report", environ_base={"REMOTE_ADDR": "127.0.0.2"})
    sync(home, open_engine(home))
    assert not jobs.active(connection) and client.get("/api/search?q=kettle").json["total"] == 1
    [link] = dead_links.reported_links(connection, 5)
    assert (link.name, link.reports, link.rechecked, link.retired) == ("Kettle", 2, True, False)


def test_an_imported_offer_is_only_listed_for_the_operator(site):
    home, client = site
    assert client.post("/products/2/offers/1/report").status_code == 404
    assert client.post("/products/2/offers/2/report").status_code == 303
    assert not jobs.active(home.database.held())
    assert not dead_links.reported_links(home.database.held(), 5)[0].rechecked


def test_one_visitor_can_report_only_so_much(site):
    statuses = [site[1].post("/products/1/offers/1/report").status_code for _ in range(11)]
    assert statuses == [303] * 10 + [429]


def test_shops_are_linked_directly_and_no_route_redirects_off_the_site(site):
    client = site[1]
    assert f'href="{SHOP}/k"' in client.get("/products/1").text
    bait = dict.fromkeys(["url", "to", "next", "redirect", "q"], "//other.example") | {"page": 9}
    adapter = client.application.url_map.bind("localhost")
    for rule in client.application.url_map.iter_rules():
        method = "GET" if "GET" in rule.methods else "POST"
        path = adapter.build(rule.endpoint, dict.fromkeys(rule.arguments, 1), method=method)
        target = client.open(path, method=method, query_string=bait).location or "/"
        assert target.startswith("/") and not target.startswith("//"), rule
