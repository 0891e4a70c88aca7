"""A small stocked catalogue, a live server for any app, and real Chromium."""

import io
import shutil
import threading
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from types import SimpleNamespace
from unittest import mock

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import WSGIRequestHandler, make_server

from catalog import clock
from catalog.home import Home
from catalog.images import save_thumbnail
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import set_thumbnails, store_rows
from catalog.tokens import create_token
from indexer.engines import open_engine
from indexer.sync import sync
from webapp import create_app
from webapp.service import EXTENSION

HOSTILE = "Prank <script>window.hacked=1</script><img src=x onerror=window.hacked=1> \"'&"
PHONES = "Electronics > Phones"
PICTURE = "https://north.example/picture.png"
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 360, "height": 740}


def phone(name, brand, price, storage=256, battery=5000, weight=200, **more):
    specs = {"RAM": "12 GB", "Storage": f"{storage} GB", "Battery": f"{battery} mAh"}
    specs |= {"Screen size": "6.7 inches", "Weight": f"{weight} g", "NFC": "Yes"}
    sections = dict.fromkeys(specs, "Hardware") | {"Weight": "Body"}
    more = {"category": PHONES, "specs": specs, "spec_sections": sections} | more
    return offer(f"{name} 12GB+{storage}GB", price, brand=brand, **more)


def offer(name, price, **more):
    slug = name.lower().replace(" ", "-")
    usual = {"sku": slug, "url": f"https://shop.example/{slug}", "currency": "CNY"}
    usual |= {"availability": "in_stock", "price": price and Decimal(price)}
    return Row(name=name, **usual | more)


def stock(home, shop, rows, days_ago=0):
    """Stores rows as of some days ago, and brings the index up to date."""
    then = clock.now() - days_ago * clock.DAY
    with mock.patch("catalog.clock.time", time=lambda: then), home.database.writing() as connection:
        store_rows(home, connection, source_named(connection, shop).id, rows)
    sync(home, open_engine(home))


def mate(price, **more):
    return phone("Huawei Mate 70", "Huawei", price, image=PICTURE, **more)


@pytest.fixture(scope="session")
def catalogue(tmp_path_factory):
    """Shared by all tests, so none may change it."""
    with Home(tmp_path_factory.mktemp("catalogue")) as home:
        stock(home, "North", [mate(5499)], days_ago=20)
        stock(home, "North", [mate(4599)], days_ago=12)
        stock(home, "North", [mate(5299)], days_ago=6)
        cables = [
            offer(f"Voltix cable V{n}", 10 + n, brand="Voltix", category="Electronics > Cables")
            for n in range(30)
        ]
        hostile = offer(HOSTILE, 1, brand=HOSTILE, description=HOSTILE, url="javascript:hacked=1")
        hostile.category, hostile.specs = "Prank <b onclick=x", {HOSTILE: HOSTILE}
        others = [
            phone("Huawei Mate 70", "Huawei", 5999, storage=512),
            phone("Huawei Pura 70", "Huawei", 4299, battery=4900),
            phone("Xiaomi 15", "Xiaomi", 3999, battery=5400),
            phone("Samsung Galaxy S24", "Samsung", 2999, storage=128, battery=4000),
            phone("Samsung Galaxy A15", "Samsung", 999, availability="out_of_stock"),
            offer("华为 Mate 70 手机壳", "39.9", brand="华为", category="Electronics > Cases"),
        ]
        stock(home, "North", [mate(4999), *others, *cables])
        stock(home, "South", [mate(5199)])
        stock(home, "East", [mate(3999, weight=210, availability="out_of_stock")])
        stock(home, "<i>Prank</i>", [hostile])
        webp = io.BytesIO()
        Image.new("RGB", (40, 40), "teal").save(webp, "WEBP")
        with home.database.writing() as connection:
            pictures = {PICTURE: save_thumbnail(connection, webp.getvalue())}
            set_thumbnails(home, connection, source_named(connection, "North").id, pictures)
        sync(home, open_engine(home))
        yield home


@pytest.fixture(scope="session")
def app(catalogue):
    made = create_app(catalogue)
    yield made
    made.extensions[EXTENSION].recorder.flush()


@pytest.fixture
def client(app):
    return app.test_client()


@pytest.fixture
def product_id(client):
    def best_hit(query):
        return client.get("/api/search", query_string={"q": query}).json["hits"][0]["id"]

    return best_hit


@pytest.fixture
def own_client(own_environment, monkeypatch):
    """Makes a site of the test's own, and returns its data folder and a client."""
    with ExitStack() as stack:

        def make(**web_settings):
            for name, value in web_settings.items():
                monkeypatch.setenv(f"SPECSEEK_WEB_{name.upper()}", value)
            home = stack.enter_context(Home())
            made = create_app(home)
            stack.callback(made.extensions[EXTENSION].recorder.flush)
            return home, made.test_client()

        yield make


@pytest.fixture
def rules_at_once(monkeypatch):
    """Spares a test the moment for which a worker trusts the rules that it has read."""
    monkeypatch.setattr("indexer.query.context.RULES_CHECK_SECONDS", 0)


@pytest.fixture
def bearer():
    """Makes a token with these scopes, and returns the header that carries it."""

    def make(home, *scopes):
        return {"Authorization": f"Bearer {create_token(home, '+'.join(scopes), scopes)}"}

    return make


@pytest.fixture(scope="session")
def shop():
    """The makers of rows, for tests that stock a site of their own."""
    return SimpleNamespace(offer=offer, phone=phone, stock=stock, HOSTILE=HOSTILE)


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def _serving(application):
    server = make_server("127.0.0.1", 0, application, threaded=True, request_handler=_QuietHandler)
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture
def serve():
    """Serves a WSGI application on loopback until the test ends, and returns its address."""
    with ExitStack() as stack:
        yield lambda application: stack.enter_context(_serving(application))


@pytest.fixture(scope="session")
def live_site(app):
    with _serving(app) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, as Playwright keeps an event loop running in this thread."""
    quiet = ["background-networking", "component-update", "sync", "quic"]
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{each}" for each in quiet]
        )
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens a tab in a new profile. A script error or a breach of the page's policy fails."""
    faults = []

    def logged(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_(base_url, *, phone=False, strict=True, **options):
            viewport = PHONE if phone else DESKTOP
            context = browser.new_context(base_url=base_url, viewport=viewport, **options)
            stack.callback(context.close)
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            if strict:
                page.on("console", logged)
            return page

        yield open_
    assert not faults
