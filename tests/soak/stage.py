"""The real product on a scratch data folder, a shop for it to crawl, and clients that search it.

The database and the engine follow the environment. Give it an empty database and an unused index.
"""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from catalog import jobs, pending
from catalog.home import Home
from catalog.products import product_ids
from catalog.sites import site_named
from indexer import plan as p
from indexer.bulk import read_batch
from indexer.engines import open_engine
from tests.specseek.conftest import HTTP, Background, Shop, wait_for

DESKS = 120  # imported once, so every search for them must find just these
LAMPS = 20  # in the shop at first
BRANDS = ("Alder", "Birch", "Cedar")


class LampShop(Shop):
    """`price` and `lamps` change between crawls."""

    lamps = LAMPS

    def page(self, path):
        if path == "/":
            return "".join(f'<a href="/item/{n}">Lamp {n}</a>' for n in range(self.lamps))
        page = super().page(path)
        return page and page.replace("Kettle ", "Brass lamp L")


@dataclass
class Stage:
    home: Home
    shop: LampShop
    server: Background = field(init=False)
    url: str = field(init=False)

    def command(self, *arguments: object) -> None:
        command = [sys.executable, "-m", "specseek", "--home", self.home.path, *arguments]
        done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr

    def get(self, path: str) -> bytes:
        with HTTP.open(self.url + path, timeout=120) as reply:
            return reply.read()

    def search(self, query: str, **parameters: object) -> dict:
        return json.loads(self.get(f"api/search?{urlencode({'q': query, **parameters})}"))

    def crawl(self) -> None:
        """Changes every price, has the server crawl the shop, and waits until it has."""
        self.shop.price += 1
        with self.home.database.writing() as connection:
            site = site_named(connection, "lamps")
            job = jobs.request(connection, "crawl", site.id, {"mode": "full"})
        held = self.home.database.held()
        wait_for(lambda: not jobs.get(held, job.id).is_active, 300)
        assert (ended := jobs.get(held, job.id)).state == "done", ended

    def check_desks(self) -> None:
        """Raises unless the answer is whole and comes from one state of the index."""
        found = self.search("oak desk", fold=0, limit=30, facets="brand")
        assert found["total"] == DESKS, found["total"]
        assert len({hit["id"] for hit in found["hits"]}) == 30, found["hits"]
        assert all("Oak desk" in hit["name"] and not hit["partial"] for hit in found["hits"])
        counts = [value["count"] for value in found["facets"]["brand"]]
        assert counts == [DESKS // len(BRANDS)] * len(BRANDS), found["facets"]

    def check_index_equals_sql(self) -> int:
        """Compares every term and number with a fresh analysis. Returns the number of products."""
        wait_for(lambda: not pending.count(self.home.database.held()), 300)
        ids = sorted(product_ids(self.home.database.held()))
        batch, view = read_batch(self.home, ids), open_engine(self.home).view()

        def check(match: p.Node, expected: Sequence[int]) -> None:
            found = view.run(p.Plan(match=match, limit=len(ids) + 1)).ids
            assert sorted(found) == sorted(set(expected)), match

        check(p.EVERYTHING, ids)
        for place, term in enumerate(batch.terms.texts()):
            check(
                p.Term(term), batch.ids[batch.posting_rows[batch.posting_terms == place]].tolist()
            )
        for name, column in batch.numbers.items():
            # Seeing a product again moves this time, which is not a change worth indexing.
            for value in set(column.values.tolist()) if name != "updated" else ():
                rows = column.rows[column.values == value]
                check(p.Range(name, value, value), batch.ids[rows].tolist())
        return len(ids)


@contextmanager
def staged(folder: Path, *server_options: object) -> Iterator[Stage]:
    with Home(folder / "home") as home, LampShop() as shop:
        threading.Thread(target=shop.serve_forever, args=[0.05], daemon=True).start()
        stage, feed = Stage(home, shop), folder / "desks.jsonl"
        rows = (
            {"name": f"Oak desk D{n}", "sku": f"D{n}", "brand": BRANDS[n % 3], "price": 100 + n}
            for n in range(DESKS)
        )
        feed.write_text("\n".join(map(json.dumps, rows)))
        stage.command("import", feed, "--source", "desks", "--currency", "USD")
        stage.command("add", shop.url, "--name", "lamps", "--delay", 0, "--every", "never")
        arguments = ["--home", home.path, "serve", "--port", 0, *server_options]
        stage.server = Background(folder / "server.log", arguments)
        try:
            stage.url = stage.server.url
            yield stage
            assert stage.server.end(signal.SIGTERM) == 0
            assert "Starting it again" not in stage.server.output, stage.server.output
        finally:
            if stage.server.process.poll() is None:
                os.kill(stage.server.process.pid, signal.SIGTERM)
                stage.server.process.wait()
            shop.shutdown()


class Repeater:
    """Runs a step again and again in several threads. The first failure ends them all."""

    def __init__(self, step: Callable[[], object], threads: int = 1, pause: float = 0) -> None:
        self.rounds = 0
        self._step, self._pause = step, pause
        self._counter = itertools.count(1)
        self._failures: list[Exception] = []
        self._is_over = threading.Event()
        self._threads = [threading.Thread(target=self._repeat) for _ in range(threads)]

    def _repeat(self) -> None:
        try:
            while not self._is_over.wait(self._pause):
                self._step()
                self.rounds = next(self._counter)
        except Exception as error:
            self._failures.append(error)
            self._is_over.set()

    def has_done(self, rounds: int) -> bool:
        """Raises what a step has raised."""
        if self._failures:
            raise self._failures[0]
        return self.rounds >= rounds

    def __enter__(self) -> "Repeater":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()
        self.has_done(0)
