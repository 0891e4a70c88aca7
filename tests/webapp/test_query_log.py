import re
import threading

import pytest
from sqlalchemy import select

from catalog import clock, query_log
from catalog.errors import Unavailable
from catalog.query_log import Click, Search
from catalog.query_reports import report
from catalog.tables.admin import clicks, searches
from catalog.visitors import Visitors
from webapp.service import EXTENSION


@pytest.fixture
def site(own_client, shop):
    def make(**web_settings):
        home, client = own_client(**web_settings)
        shop.stock(home, "North", [shop.offer(f"Voltix cable V{n}", 10 + n) for n in range(30)])
        client.recorder = client.application.extensions[EXTENSION].recorder

        def logged(table):
            client.recorder.flush()
            return home.database.held().execute(select(table).order_by(table.c.id)).all()

        client.logged = logged
        return client

    return make


def test_first_pages_are_logged_with_no_address(site):
    client = site()
    for path in ("/search?q=Cable++V1", "/search?q=cable&page=2", "/", "/api/search?q=zzzz"):
        client.get(path, environ_base={"REMOTE_ADDR": "203.0.113.9"})
    rows = client.logged(searches)
    assert [(row.query, row.total > 0, row.on_site) for row in rows] == [
        ("cable v1", True, True),
        ("zzzz", False, False),
    ]
    assert rows[0].visitor == rows[1].visitor < 2**20 and rows[0].microseconds > 0
    assert "203.0.113" not in repr(rows)


def test_another_thread_writes_unasked_and_its_failure_harms_no_search(site, monkeypatch):
    client, writers, was_tried = site(), [], threading.Event()

    def fail(*_):
        writers.append(threading.current_thread())
        was_tried.set()
        raise Unavailable("The disk is full.")

    monkeypatch.setattr("webapp.recorder.FLUSH_SECONDS", 0.01)
    with monkeypatch.context() as patch:
        patch.setattr(query_log, "record", fail)
        assert client.get("/api/search?q=lost").status_code == 200
        assert was_tried.wait(60) and writers != [threading.current_thread()]
    client.get("/api/search?q=kept")
    assert [row.query for row in client.logged(searches)] == ["kept"]


def test_the_log_can_be_turned_off(site, monkeypatch):
    monkeypatch.setenv("SPECSEEK_ADMIN_QUERY_LOG", "false")
    client = site()
    client.get("/search?q=cable")
    client.get("/products/1", headers={"Referer": "http://localhost/search?q=v0"})
    assert not client.logged(searches) and not client.logged(clicks)


def test_a_click_has_the_position_that_the_page_showed(site):
    client = site()
    results = "/search?q=cable&fold=0&sort=price_desc&page=2"
    second = list(dict.fromkeys(re.findall(r'"/products/(\d+)"', client.get(results).text)))[1]
    referer = {"Referer": f"http://localhost{results}"}
    no_clicks = [
        {},
        {"Referer": "http://localhost/search?q=cable&fold=0&sort=price_desc"},  # not on that page
        {"Referer": "http://localhost/search?q=cable&limit=x"},
        {"Referer": "http://[/search"},
        referer | {"Sec-Fetch-Site": "cross-site"},
        referer | {"Sec-Purpose": "prefetch"},
    ]
    for headers in [*no_clicks, referer]:
        assert client.get(f"/products/{second}", headers=headers).status_code == 200
    [click] = client.logged(clicks)
    assert (click.query, click.product_id, click.position) == ("cable", int(second), 26)


@pytest.mark.parametrize(("proxies", "visitors"), [("", 1), ("10.9.9.9", 1), ("127.0.0.0/8", 2)])
def test_forwarded_addresses_count_only_from_a_trusted_proxy(site, proxies, visitors):
    client = site(trusted_proxies=proxies)
    for forwarded in ("203.0.113.1", "203.0.113.2", "198.51.100.7, 203.0.113.2, 127.0.0.5"):
        headers = {"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"}
        client.get("/api/search?q=cable", headers=headers)
    assert len({row.visitor for row in client.logged(searches)}) == visitors
    assert ("https://" in client.get("/robots.txt", headers=headers).text) == (visitors == 2)


@pytest.mark.usefixtures("each_database")
def test_one_network_is_one_visitor_on_every_node(home):
    one, other = Visitors(home).number, Visitors(home).number
    assert one("2001:db8:1:2::1") == other("2001:db8:1:ffff::9")
    assert one("::ffff:203.0.113.1") == other("203.0.113.1")


@pytest.mark.usefixtures("each_database")
def test_the_log_is_kept_for_so_long_and_so_large(own_client, monkeypatch):
    monkeypatch.setenv("SPECSEEK_ADMIN_QUERY_LOG_ROWS", "3")
    home, _ = own_client()
    now, old = clock.now(), clock.now() - 31 * clock.DAY
    searched = [Search(now, f"q{n}", 1, 1, 1, True) for n in range(1200)]
    query_log.record(home, searched, [Click(old, "old", 1, 1, 1), Click(now, "new", 1, 1, 1)])
    query_log.forget_old(home)
    kept = [set(home.database.held().scalars(select(t.c.query))) for t in (searches, clicks)]
    assert kept == [{"q1197", "q1198", "q1199"}, {"new"}]


@pytest.mark.usefixtures("each_database")
def test_the_report(home):
    now = clock.now()
    searched = [Search(now, "kettle", visitor, 5, 950, True) for visitor in (1, 1, 2, 3, 4)]
    searched += [Search(now, "boiler", visitor, 0, 30_000, True) for visitor in (1, 2)]
    searched += [Search(now, "toaster", 1, 2, 950, True), Search(now, "by api", 1, 2, 950, False)]
    searched.append(Search(now - 9 * clock.DAY, "long ago", 1, 0, 1, True))
    query_log.record(home, searched, [Click(now, "kettle", 1, product, 1) for product in (7, 8)])
    found = report(home.database.held(), 7)
    assert (found.searches, found.without_results, found.clicks) == (9, 2, 2)
    assert (found.median_ms, found.p95_ms, found.click_through) == (1, 30.1, round(1 / 7, 3))
    top = found.top[0]
    assert (top.query, top.searches, top.visitors, top.click_through) == ("kettle", 5, 4, 0.25)
    assert [each.query for each in found.no_results + found.no_clicks] == ["boiler", "toaster"]
    assert found.latencies == [0, 7, 0, 0, 0, 0, 2, 0, 0, 0, 0] and len(found.days) == 7
