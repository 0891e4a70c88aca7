"""Whether a crawl's memory stays flat: its peak on generated sites of growing size.

    python -m benchmarks.crawl_memory [10000 100000]

It measures the crawler and its workers, without the indexing that follows.
"""

import json
import os
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import click
import psutil

from benchmarks.crawling import serving
from benchmarks.product import memory_of
from catalog import jobs
from catalog.home import Home
from catalog.site_changes import register
from catalog.sites import SiteOptions

_PER_LIST = 50
_SAMPLE_SECONDS = 1


def generated_page(path: str, products: int) -> str | None:
    """The front page links to every list, so the frontier soon holds most of the site."""
    kind, _, text = path.strip("/").partition("/")
    number = int(text) if text.isdecimal() else 0
    if kind == "":
        return _page("Kettles", "list", range(products // _PER_LIST))
    if kind == "list":
        return _page("Kettles", "item", range(number * _PER_LIST, (number + 1) * _PER_LIST))
    if kind != "item":
        return None
    name, price = f"Maker{number % 97} Kettle K{number}", 10 + number % 500
    offer = {"@type": "Offer", "price": price, "priceCurrency": "USD"}
    data = json.dumps({"@type": "Product", "name": name, "sku": f"K{number}", "offers": offer})
    body = f'<script type="application/ld+json">{data}</script><p class="price">${price}.00</p>'
    related = range(number * 7 % (products - 5), number * 7 % (products - 5) + 5)
    return _page(name, "item", related, body)


def _page(title: str, folder: str, targets: range, body: str = "") -> str:
    links = "".join(f'<li><a href="/{folder}/{n}">Kettle K{n}</a></li>' for n in targets)
    return f"<html><title>{title}</title><body><h1>{title}</h1>{body}<ul>{links}</ul></body></html>"


def measure(products: int) -> float:
    class Generated(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = (generated_page(self.path, products) or "").encode()
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with tempfile.TemporaryDirectory() as path, Home(Path(path)) as home, serving(Generated) as url:
        site = register(home, url, options=SiteOptions(delay=0))
        with home.database.writing() as connection:
            job = jobs.request(connection, "crawl", site.id, {"mode": "full"})
        command = [sys.executable, "-m", "crawler", str(job.id)]
        started, peak = time.perf_counter(), 0.0
        with psutil.Popen(command, env=os.environ | {"SPECSEEK_HOME": path}) as crawler:
            while crawler.poll() is None:
                peak = max(peak, memory_of(crawler).anonymous)
                time.sleep(_SAMPLE_SECONDS)
        seconds = time.perf_counter() - started
        job = jobs.get(home.database.held(), job.id)
    if job.state != "done" or job.stats["products"] != products:
        raise click.ClickException(f"The crawl missed products: {job.message} {job.stats}")
    pages = job.stats["pages"]
    print(f"{pages:9,} pages {pages / seconds:6.0f} pages/s {peak:6.0f} MB at the peak", flush=True)
    return peak


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(_PER_LIST, 250_000))
def main(sizes: tuple[int, ...]) -> None:
    peaks = [measure(size - size % _PER_LIST) for size in sizes or (10_000, 100_000)]
    print(
        f"The last peak is {peaks[-1] / peaks[0]:.2f} times the first. Mapped files are left out."
    )


if __name__ == "__main__":
    main()
