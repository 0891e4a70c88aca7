"""Crawls a saved site on loopback with specseek, and with a stock CrawlSpider and extruct.

    python -m benchmarks.crawling site.tar.xz [--rounds 3]

The archive holds the site's files, with `index.html` at the top. specseek is timed from the start
of `specseek crawl` until its products are searchable. The stock spider follows every link, runs
extruct on each page and writes JSON Lines: it stores and indexes nothing, and it is credited with
every product that specseek found. Both figures include starting Python.
"""

import functools
import resource
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from benchmarks.product import run_command
from catalog import jobs
from catalog.home import Home


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the crawler's processes, without the server


class _SavedSite(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    extensions_map = {".php": "text/html", ".html": "text/html"}  # noqa: RUF012

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(handler: Callable[..., BaseHTTPRequestHandler]) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _timed(work: Callable[[], object]) -> Timing:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, used = time.perf_counter(), cpu()
    work()
    return Timing(time.perf_counter() - started, cpu() - used)


def _round(url: str, folder: Path) -> tuple[int, dict[str, Timing]]:
    home = folder / "home"
    spider = Path(__file__).with_name("stock_spider.py")
    stock = [sys.executable, "-m", "scrapy", "runspider", str(spider), "-a", f"url={url}"]
    stock += ["--loglevel", "ERROR"]
    run_command(home, "add", url, "--delay", 0)
    timings = {"specseek": _timed(lambda: run_command(home, "crawl"))}
    with Home(home) as opened:
        products = jobs.recent(opened.database.held())[0].stats["products"]
    timings |= {
        "stock": _timed(lambda: subprocess.run([*stock, "-O", "o.jsonl"], cwd=folder, check=True)),
        "specseek, unchanged": _timed(lambda: run_command(home, "crawl", "--incremental")),
        "specseek reextract": _timed(lambda: run_command(home, "reextract")),
    }
    return products, timings


@click.command(help=__doc__)
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rounds", type=click.IntRange(1), default=3, help="The median is shown.")
def main(archive: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(archive) as files:
            files.extractall(site := Path(scratch, "site"), filter="data")
        with serving(functools.partial(_SavedSite, directory=str(site))) as url:
            results = [_round(url, Path(tempfile.mkdtemp(dir=scratch))) for _ in range(rounds)]
    products, names = results[0]
    rates = {}
    print(f"{products:,} products")
    for name in names:
        seconds, cpu = map(median, zip(*(timings[name] for _, timings in results), strict=True))
        rates[name] = products / seconds
        print(f"{name:20} {rates[name]:7.1f} products/s {seconds:7.1f} s {cpu:7.1f} s of CPU")
    print(f"specseek is {rates['specseek'] / rates['stock']:.1f} times as fast as stock")


if __name__ == "__main__":
    main()
