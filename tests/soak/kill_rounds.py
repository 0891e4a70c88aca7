"""The kinds of work that `kills` cuts off, and what must hold after each."""

import gc
import io
import json
import multiprocessing
import os
import signal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from catalog import jobs, pending, products, sites
from catalog.home import Home
from catalog.matching.decisions import merge_products
from catalog.migrations import VERSION_TABLE
from catalog.site_changes import register
from catalog.tables import metadata
from crawler.__main__ import _main as run_crawler
from indexer import sync
from indexer.engines import is_usable, open_engine
from indexer.results import Request
from indexer.searcher import Searcher
from specseek.feeds import importer
from specseek.feeds.feed import Feed

FEED_ROWS, SHOP_PAGES, MERGES = 120, 20, 4


def word(number):
    """One that marks a round's products, so that a search shows whether the index is fresh."""
    return "zq" + "".join("bcdfghjklm"[int(digit)] for digit in f"{number:04}") + "x"


class Stage:
    """A data folder, and a shop in a process of its own whose pages change with each crawl."""

    def __init__(self, folder):
        self.folder = folder
        self.edition = multiprocessing.RawValue("i", 0)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), ShopHandler)
        self._server.edition, self._server.handle_error = self.edition, lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}/"

    def __enter__(self):
        self._shop = os.fork()
        if not self._shop:
            try:
                self._server.serve_forever()
            finally:
                os._exit(1)
        self._server.server_close()
        return self

    def __exit__(self, *_):
        os.kill(self._shop, signal.SIGKILL)
        os.waitpid(self._shop, 0)


class ShopHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        edition, page = self.server.edition.value, ""
        if self.path == "/":
            page = "".join(f'<a href="/item/{n}">Toaster {n}</a>' for n in range(SHOP_PAGES))
        elif self.path.startswith("/item/"):
            sku = f"T{self.path[6:]}"
            offer = {"@type": "Offer", "price": edition + 1, "priceCurrency": "USD"}
            name = f"Toaster {sku} {word(edition)}"
            product = json.dumps({"@type": "Product", "name": name, "sku": sku, "offers": offer})
            page = f'<script type="application/ld+json">{product}</script><h1>{name}</h1>'
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_):
        pass


def offers_of(home):
    """Each offer's product and price, by its SKU."""
    details = products.all_details(home, home.database.held())
    found = [(o.sku, (detail.card.id, o.price)) for detail in details for o in detail.offers]
    assert len(dict(found)) == len(found), "an offer was stored twice"
    return dict(found)


def load(home, source, rows, on_rows=lambda _: None):
    data = io.BytesIO("\n".join(map(json.dumps, rows)).encode())
    run = importer.Importer(home, importer.ImportOptions(source), print, on_rows).run
    assert run(Feed(data, source)).good == len(rows)


def catch_up(home):
    sync.sync(home, open_engine(home))


def search(home, query):
    result = Searcher(home, open_engine(home)).search(Request(query=query, limit=1, fold=False))
    return 0 if result.corrected else result.total


def preload(stage):
    """Loads and compiles all that the rounds use, and leaves no connection open across a fork."""
    importer.BATCH_ROWS, sync.ROWS_PER_UPDATE = 20, 50  # so that a little work has many commits
    for module in ("crawler.spider", "scrapy.crawler", "catalog.migrations.runner"):
        import_module(module)
    with Home() as home:
        register(home, stage.url, "shop", options=sites.SiteOptions(delay=0))
        load(home, "still", [{"name": f"Blender B{n}", "sku": f"B{n}"} for n in range(50)])
        catch_up(home)
        assert search(home, "blender") == 50
    gc.freeze()


class Round:
    """Each method runs in a fresh process, so what they share is in files."""

    def __init__(self, stage, number):
        self.stage, self.number, self.price = stage, number, number + 1
        self._before = stage.folder / "before.json"
        self._receipts = stage.folder / "receipts"
        self.touched = set()  # the SKUs whose price becomes `self.price`

    def prepare(self):
        self._receipts.write_text("")
        with Home() as home:
            self.set_up(home)
            self._before.write_text(json.dumps(offers_of(home)))

    def set_up(self, home):
        pass

    def acknowledge(self, skus):
        with self._receipts.open("a") as receipts:
            receipts.write(json.dumps(skus) + "\n")

    def receipts(self):
        return [json.loads(line) for line in self._receipts.read_text().split("\n")[:-1]]

    def check_acknowledged(self):
        with Home() as home:
            now = offers_of(home)
            for sku, (_, price) in json.loads(self._before.read_text()).items():
                assert now[sku][1] in (price, self.price if sku in self.touched else price), sku
            self.check_receipts(now)
            assert is_usable(home, open_engine(home)), "the index is damaged"
            assert search(home, "blender") == 50

    def check_receipts(self, now):
        assert all(now[sku][1] == self.price for skus in self.receipts() for sku in skus)

    def check(self):
        self.check_acknowledged()
        with Home() as home:
            connection, now = home.database.held(), offers_of(home)
            if home.database.is_sqlite:
                assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
                assert not connection.exec_driver_sql("PRAGMA foreign_key_check").all()
            assert all(now[sku][1] == self.price for sku in self.touched)
            assert not pending.count(connection)
            assert open_engine(home).view().size == products.product_count(connection)
            assert search(home, word(self.number)) == len({now[sku][0] for sku in self.touched})


class Import(Round):
    def __init__(self, stage, number):
        super().__init__(stage, number)
        first = number * 7 % (3 * FEED_ROWS)  # some offers are new and some change
        self.touched = {f"K{n}" for n in range(first, first + FEED_ROWS)}

    def store(self, home):
        rows = [
            {"sku": sku, "name": f"Kettle {sku} {word(self.number)}", "price": self.price}
            for sku in sorted(self.touched)
        ]
        load(home, "feed", rows, lambda stored: self.acknowledge([row.sku for row in stored]))

    def work(self):
        with Home() as home:
            self.store(home)
            catch_up(home)


class Sync(Import):
    def set_up(self, home):
        self.store(home)

    def work(self):
        with Home() as home:
            catch_up(home)


class Reindex(Sync):
    def work(self):
        with Home() as home:
            sync.rebuild(home, open_engine(home))


class Crawl(Round):
    def __init__(self, stage, number):
        super().__init__(stage, number)
        self.touched = {f"T{n}" for n in range(SHOP_PAGES)}

    def set_up(self, home):
        self.stage.edition.value = self.number

    def work(self):
        with Home() as home:
            with home.database.writing() as connection:
                site = sites.site_named(connection, "shop")
                job = jobs.start_now(connection, "crawl", site.id, {"mode": "full"})
            run_crawler(str(job.id))
            ended = jobs.get(home.database.held(), job.id)
            assert ended.state == "done", ended
            self.acknowledge(sorted(self.touched))
            catch_up(home)


class Merge(Round):
    """Products are merged, and each small change has the index merge its segments too."""

    def pairs(self):
        return [(f"M{self.number}A{n}", f"M{self.number}B{n}") for n in range(MERGES)]

    def set_up(self, home):
        skus = [sku for pair in self.pairs() for sku in pair]
        load(home, "mixers", [{"sku": sku, "name": f"Mixer {sku}"} for sku in skus])

    def work(self):
        with Home() as home:
            now = offers_of(home)
            for one, other in self.pairs():
                if now[one][0] != now[other][0]:
                    merge_products(home, now[one][0], now[other][0])
                self.acknowledge([one, other])
                catch_up(home)

    def check_receipts(self, now):
        assert all(now[one][0] == now[other][0] for one, other in self.receipts())


class Migration(Round):
    url = ""  # of an empty database

    def prepare(self):
        pass

    def check_acknowledged(self):
        pass

    def open(self):
        os.environ["SPECSEEK_DATABASE_URL"] = self.url
        return Home(self.stage.folder / f"new-{self.number}")

    def work(self):
        with self.open() as home:
            assert not sites.all_sites(home.database.held())

    def check(self):
        with self.open() as home:
            load(home, "feed", [{"name": "Kettle"}])
            options = {"version_table": VERSION_TABLE}
            context = MigrationContext.configure(home.database.held(), opts=options)
            assert not compare_metadata(context, metadata)


KINDS = {kind.__name__.lower(): kind for kind in (Import, Crawl, Sync, Merge, Reindex, Migration)}
