"""One storefront of the demo shop, served on a free loopback port."""

import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from jinja2 import Environment, PackageLoader

from specseek.demo.pictures import picture
from specseek.demo.stock import Item, stock_of

_NAMES = {"zh": "演示商城（示意价格）", "en": "Demo Store (illustrative prices)"}
_PAGE_SIZE = 24
_ONE_ON_SALE_IN = 17
_SALE_SHARE = 0.9
_HTML = "text/html; charset=utf-8"
_TEMPLATES = Environment(loader=PackageLoader("specseek.demo"), autoescape=True, trim_blocks=True)


class Storefront(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, language: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name = _NAMES[language]
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self._language = language
        self.items = {self._path_of(item): item for item in stock_of(language)}
        self._looks = {f"/pictures/{item.look.file}": item.look for item in self.items.values()}
        self._on_sale: set[str] = set()
        names = dict.fromkeys(name for item in self.items.values() for name in item.shelf)
        self._shelves = {name: f"/category/{number}" for number, name in enumerate(names, 1)}
        self._lists = self._list_pages()

    def start_sale(self) -> list[str]:
        """Lowers a few prices, and returns the addresses of their pages."""
        paths = [path for path, item in self.items.items() if item.is_in_stock]
        self._on_sale = set(paths[::_ONE_ON_SALE_IN])
        return [self.url + path[1:] for path in sorted(self._on_sale)]

    def page(self, path: str) -> tuple[str, bytes] | None:
        """The content type and the body."""
        if look := self._looks.get(path):
            return "image/jpeg", picture(look)
        if item := self.items.get(path):
            values = {"item": item, "title": item.name, "price": self._price_of(item)}
            return _HTML, self._render(f"item-{self._language}.html", values)
        if path in self._lists:
            return _HTML, self._render("shelf.html", self._lists[path])
        if path == "/robots.txt":
            return "text/plain", b"User-agent: *\nAllow: /\n"
        return None

    def handle_error(self, *_: object) -> None:
        """A client that hangs up is no fault of the shop's."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def _list_pages(self) -> dict[str, dict[str, Any]]:
        everything = list(self.items.values())
        pages: dict[str, dict[str, Any]] = {"/": {"title": self.name, "items": everything[::12]}}
        for name, first_path in self._shelves.items():
            items = [item for item in everything if name in item.shelf]
            starts = range(0, len(items), _PAGE_SIZE)
            paths = [first_path, *(f"{first_path}?page={n + 1}" for n in range(1, len(starts)))]
            for start, path, following in zip(starts, paths, [*paths[1:], None], strict=True):
                shown = items[start : start + _PAGE_SIZE]
                pages[path] = {"title": name, "items": shown, "next_page": following}
        return pages

    def _render(self, template: str, values: dict[str, Any]) -> bytes:
        shop = {"shop": self.name, "zh": self._language == "zh", "shelves": self._shelves}
        page = _TEMPLATES.get_template(template)
        return page.render(shop | values, path_of=self._path_of, price_of=self._price_of).encode()

    def _path_of(self, item: Item) -> str:
        return f"/item/{item.sku}.html" if self._language == "zh" else f"/products/{item.sku}"

    def _price_of(self, item: Item) -> int:
        return int(item.price * _SALE_SHARE) if self._path_of(item) in self._on_sale else item.price


class _Handler(BaseHTTPRequestHandler):
    server: Storefront
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        page = self.server.page(self.path)
        content_type, body = page or ("text/plain", b"Not found")
        self.send_response(HTTPStatus.OK if page else HTTPStatus.NOT_FOUND)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
