"""A loopback shop whose pages a test sets, and which remembers what it was asked."""

import json
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from typing import NamedTuple

from PIL import Image


class Answer(NamedTuple):
    status: int = 200
    body: str | bytes = ""
    headers: tuple = ()


class Asked(NamedTuple):
    path: str
    status: int
    at: float
    agent: str


def page(title, body="", head=""):
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><h1>{title}</h1>{body}</body></html>"
    )


def links(paths, text=None):
    return "".join(f'<li><a href="{path}">{text or path}</a></li>' for path in paths)


def listing(paths, more=""):
    return page("All kettles", f"<ul>{links(paths)}</ul>{more}")


def product(name, price=10, body="", head="", **facts):
    data = {"@type": "Product", "name": name, **facts}
    if price:
        data["offers"] = {"@type": "Offer", "price": price, "priceCurrency": "USD"}
    markup = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    shown = f'<p class="price">${price}.00</p>' if price else ""
    return page(name, f"{shown}<button>Add to cart</button>{body}", markup + head)


def redirect(to):
    return Answer(301, headers=(("Location", to),))


def picture(size=(900, 600), mode="RGB"):
    file = BytesIO()
    Image.new(mode, size).save(file, "PNG")
    return Answer(body=file.getvalue(), headers=(("Content-Type", "image/png"),))


class Shop(ThreadingHTTPServer):
    """`override` answers before `pages` does, and `fallback` after. Each may return None."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.override = self.fallback = lambda path: None
        self.asked = []

    def start(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def stop(self):
        self.shutdown()
        self.server_close()

    def stock(self, count):
        """Kettle N costs 10 + N, and the front page lists them all."""
        self.pages |= {f"/item/{n}": product(f"Kettle {n}", 10 + n) for n in range(count)}
        self.pages["/"] = listing(f"/item/{n}" for n in range(count))
        return {f"Kettle {n}": 10 + n for n in range(count)}

    def paths(self, status=None):
        return [each.path for each in self.asked if status in (None, each.status)]

    def handle_error(self, *_):
        pass  # crawlers hang up


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        shop, path, at = self.server, self.path, time.monotonic()
        answer = shop.override(path) or shop.pages.get(path) or shop.fallback(path) or Answer(404)
        status, body, headers = Answer(body=answer) if isinstance(answer, str | bytes) else answer
        body = body.encode() if isinstance(body, str) else body
        etag = f'"{zlib.crc32(body)}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        shop.asked.append(Asked(path, status, at, self.headers["User-Agent"]))
        self.send_response(status)
        usual = {"Content-Type": "text/html; charset=utf-8", "ETag": etag}
        for name, value in (usual | dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
