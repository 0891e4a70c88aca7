"""Crawls on real Scrapyd nodes, of loopback shops."""

import json
import threading
from collections import Counter
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from catalog import jobs, products
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.site_changes import register
from catalog.sites import SiteOptions
from specseek.crawling import crawl_sites
from specseek.dispatcher import Dispatcher
from specseek.launchers import open_launcher
from specseek.scheduler import Scheduler
from tests.services import Scrapyd, free_port, running

pytest.importorskip("scrapyd")

ITEMS = 12


class LongShop(ThreadingHTTPServer):
    """Holds back the second half of its products until `gate` opens."""

    def __init__(self, number, gate):
        super().__init__(("127.0.0.1", 0), LongShopHandler)
        self.name, self.gate = f"shop{number}", gate
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.asked = Counter()

    def page(self, path):
        if path == "/":
            return "".join(f'<a href="/item/{n}">Kettle {n}</a>' for n in range(ITEMS))
        if not path.startswith("/item/"):
            return None
        self.asked[path] += 1
        if len(self.asked) > ITEMS // 2:
            self.gate.wait()
        name = f"Kettle {self.name} K{path[6:]}"
        offer = {"@type": "Offer", "price": 10, "priceCurrency": "USD"}
        product = json.dumps({"@type": "Product", "name": name, "offers": offer})
        return f'<html><script type="application/ld+json">{product}</script><h1>{name}</h1></html>'

    def handle_error(self, *_):
        pass  # killed crawlers hang up


class LongShopHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.page(self.path) or ""
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def gate():
    return threading.Event()


@pytest.fixture
def shops(gate):
    with ExitStack() as stack:
        made = [stack.enter_context(LongShop(number, gate)) for number in range(6)]
        for shop in made:
            threading.Thread(target=shop.serve_forever, args=[0.05]).start()
            stack.callback(shop.shutdown)
        yield made
        gate.set()


def home_on(monkeypatch, *urls, **scrapyd):
    monkeypatch.setenv("SPECSEEK_SCRAPYD_URLS", ",".join(urls))
    for name, value in scrapyd.items():
        monkeypatch.setenv(f"SPECSEEK_SCRAPYD_{name.upper()}", str(value))
    return Home()


def add(home, shop):
    return register(home, shop.url, shop.name, options=SiteOptions(delay=0), schedule="1d")


@pytest.mark.timeout(900)
def test_two_nodes_crawl_six_shops_and_one_is_killed(
    mariadb_url, monkeypatch, tmp_path, shops, gate, wait_for
):
    monkeypatch.setenv("SPECSEEK_DATABASE_URL", mariadb_url)
    own = [{"SPECSEEK_HOME": str(tmp_path / name)} for name in "ab"]
    with (
        running(*(Scrapyd(slots=2, environment=each) for each in own)) as (doomed, survivor),
        home_on(monkeypatch, doomed.url, survivor.url, slots=2, silent_seconds=5) as home,
    ):
        for shop in shops:
            add(home, shop)
        connection = home.database.held()

        def schedule_until(condition):
            """Each time with a new scheduler, which has only the database to go by."""
            with Dispatcher(home, open_launcher(home, leaves_running=True)) as dispatcher:
                scheduler = Scheduler(home, dispatcher)

                def step():
                    scheduler.step()
                    failed = [job for job in jobs.recent(connection) if job.state == "failed"]
                    assert all(job.was_taken_back for job in failed), failed
                    return condition()

                wait_for(step, 300)
                scheduler.resign()

        def is_half_way():
            ours = [job for job in jobs.active(connection) if job.node == doomed.url]
            return len(ours) == 2 and all(job.stats.get("pages", 0) > 2 for job in ours)

        schedule_until(is_half_way)
        assert len(jobs.active(connection)) == 4
        doomed.kill()
        gate.set()
        schedule_until(lambda: [job.state for job in jobs.recent(connection)].count("done") == 6)

        history = jobs.recent(connection)
        assert [job.node for job in history if job.was_taken_back] == [doomed.url] * 2
        assert [job.node for job in history if job.state == "done"] == [survivor.url] * 6
        offers = [o.name for each in products.all_details(home, connection) for o in each.offers]
    assert sorted(offers) == sorted(f"Kettle {s.name} K{n}" for s in shops for n in range(ITEMS))
    # The survivor went on from the frontier, and did not start again.
    assert all(1 in shop.asked.values() and len(shop.asked) == ITEMS for shop in shops)


def test_a_node_works_with_sqlite_and_explains_a_refusal(monkeypatch, shops, gate):
    gate.set()
    with running(Scrapyd()) as (node,):
        absent = f"http://user:secret@127.0.0.1:{free_port()}"
        with home_on(monkeypatch, absent, node.url) as home:
            site = add(home, shops[0])
            [job] = crawl_sites(home, [site], {"mode": "full"})
            assert (job.state, job.node) == ("done", node.url)
            assert products.product_count(home.database.held()) == ITEMS
        with (
            home_on(monkeypatch, absent, node.url, project="other") as home,
            pytest.raises(Unavailable, match=r"does not answer.*project 'other'") as caught,
        ):
            crawl_sites(home, [site], {"mode": "full"})
    assert "secret" not in str(caught.value)


def test_a_server_that_is_not_scrapyd_is_named(monkeypatch, shops):
    with home_on(monkeypatch, shops[0].url) as home, pytest.raises(Unavailable, match="HTTP 404"):
        open_launcher(home).room()
