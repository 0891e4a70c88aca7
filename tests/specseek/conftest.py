import json
import os
import re
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import psutil
import pytest

HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


@pytest.fixture(name="wait_for")
def wait_for_fixture():
    return wait_for


class Shop(ThreadingHTTPServer):
    """Three kettles. While `gate` is shut, the last one's page is held back."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ShopHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.price = 10
        self.gate, self.is_holding = threading.Event(), threading.Event()
        self.gate.set()

    def page(self, path):
        if path == "/":
            return "".join(f'<a href="/item/{n}">Kettle {n}</a>' for n in range(3))
        if not path.startswith("/item/"):
            return None
        if path == "/item/2" and not self.gate.is_set():
            self.is_holding.set()
            self.gate.wait()
        offer = {"@type": "Offer", "price": self.price, "priceCurrency": "USD"}
        product = {"@type": "Product", "name": f"Kettle {path[6:]}", "offers": offer}
        markup = f'<script type="application/ld+json">{json.dumps(product)}</script>'
        return f"<html>{markup}<h1>{product['name']}</h1><p>${self.price}</p></html>"

    def handle_error(self, *_):
        pass  # killed crawlers hang up


class ShopHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.page(self.path)
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page or "")))
        self.end_headers()
        self.wfile.write((page or "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def shop():
    with Shop() as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.gate.set()
        server.shutdown()


class Background:
    """A command that is left running."""

    def __init__(self, log, arguments):
        self._log = log
        with log.open("wb") as output:
            command = [sys.executable, "-m", "specseek", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

    @property
    def output(self):
        return self._log.read_text("utf-8")

    @property
    def url(self):
        def announced():
            assert self.process.poll() is None, self.output
            return re.search(r"Serving on (\S+)", self.output)

        return wait_for(announced)[1]

    def search(self, query, **parameters):
        address = f"{self.url}api/search?{urlencode({'q': query, 'fold': 0, **parameters})}"
        with suppress(OSError), HTTP.open(address) as reply:
            return json.load(reply)["hits"]
        return []

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def part(self, module):
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if module in child.cmdline():
                    return child
        return None

    def end(self, signal_number):
        """Waits until nothing that it started is left, and returns its exit status."""
        descendants = self.descendants()
        os.kill(self.process.pid, signal_number)
        status = self.process.wait()
        wait_for(lambda: not any(map(is_alive, descendants)))
        assert "Traceback" not in self.output, self.output
        return status


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def background(tmp_path, own_environment):
    started = []

    def start(*arguments):
        started.append(Background(tmp_path / f"output-{len(started)}", arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()
