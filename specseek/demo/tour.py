"""Crawls the demo shop into a catalogue of its own, and serves the result."""

import os
import shutil
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from catalog import jobs
from catalog.errors import UserError
from catalog.home import Home
from catalog.schedules import NEVER
from catalog.site_changes import register
from catalog.sites import Site, SiteOptions
from specseek.crawling import crawl_sites
from specseek.demo.stock import LANGUAGES
from specseek.demo.storefront import Storefront
from specseek.supervisor import Listener, supervise

FOLDER = "demo-catalogue"
_MARKER = "made-by-demo"
_SETTINGS = 'currency = "CNY"\nrates = { USD = 7.1 }  # illustrative\n'
_KEPT_VARIABLES = ("SPECSEEK_WEB_CACHE",)


def run_demo(real_home: Path, listener: Listener, *, opens_browser: bool) -> None:
    listener = listener.checked()
    with ExitStack() as stack:
        home = stack.enter_context(empty_home(real_home / FOLDER))
        shops = [stack.enter_context(Storefront(language)) for language in LANGUAGES]
        sites = [
            register(home, shop.url, shop.name, options=SiteOptions(delay=0), schedule=NEVER)
            for shop in shops
        ]
        print(f"Crawling the demo shop at {' and '.join(s.url for s in shops)}", file=sys.stderr)
        if any(job.state != "done" for job in crawl_sites(home, sites, {"mode": "full"})):
            raise UserError("The demo shop could not be crawled.")

        def when_up(url: str) -> None:
            print("Try: 华为 mate70, iphone 16 pro, 3000元以下 512G, xiaomi", file=sys.stderr)
            print(url, flush=True)
            _hold_sale(home, shops, sites)
            if opens_browser and _has_desktop():
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

        supervise(home.path, listener, keeps_schedule=True, when_up=when_up)


@contextmanager
def empty_home(folder: Path) -> Iterator[Home]:
    """Emptied each time, since the shop's addresses change with its ports."""
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(blocking=False)
    except Timeout:
        raise UserError("The demo is running already.") from None
    with lock:
        if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
            raise UserError(f"{folder} was not made by the demo, which would erase it. Move it.")
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / _MARKER).write_text("`specseek demo` empties this folder each time it starts.\n")
        for old in folder.iterdir():
            if old.is_dir():
                shutil.rmtree(old)
            elif old.name != _MARKER:
                old.unlink()
        (folder / "specseek.toml").write_text(_SETTINGS)
        # The operator's settings may name the real database and index.
        for name in list(os.environ):
            if name.startswith("SPECSEEK_") and name not in _KEPT_VARIABLES:
                del os.environ[name]
        os.environ["SPECSEEK_HOME"] = str(folder)
        with Home(folder) as home:
            yield home


def _hold_sale(home: Home, shops: list[Storefront], sites: list[Site]) -> None:
    """Has some pages fetched again at lower prices, so that there are price drops to see."""
    with home.database.writing() as connection:
        for shop, site in zip(shops, sites, strict=True):
            jobs.request(connection, "crawl", site.id, {"mode": "push", "urls": shop.start_sale()})


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())
