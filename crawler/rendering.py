"""Runs a page's scripts in Chromium, through scrapy-playwright.

The browser has no network of its own: no name or address resolves for it. We answer each of its
requests through the crawl's fetcher, so scope, robots.txt, pacing and the address guard all hold.
"""

import asyncio
import logging
import os
import shutil
import time
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from catalog.errors import UserError
from catalog.settings.crawl import CrawlSettings
from crawler.client import user_agent
from crawler.exchange import FetchError, Reply, Stopped
from crawler.politeness import Fetcher

try:
    from playwright.async_api import Error as BrowserError
    from playwright.async_api import Page, Route
    from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
    from scrapy_playwright.page import PageMethod
except ImportError as error:
    raise UserError("Rendering needs: pip install 'specseek[render]'") from error

MOST_REQUESTS = 60  # of one page
_PAGES_AT_ONCE = 2
_QUIET_SECONDS = 0.5
_POLL_SECONDS = 0.05
_MOST_REMEMBERED_BYTES = 32 * 2**20
_FETCHED_TYPES = ("script", "xhr", "fetch")
_PASSED_HEADERS = ("accept", "content-type", "x-requested-with")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]
log = logging.getLogger(__name__)


class _Browser(ScrapyPlaywrightDownloadHandler):
    """Started by the first page, so that other sites' crawls never load it."""

    async def open(self, path: str | None) -> None:
        await self._launch()
        # Chromium's sandbox refuses to run as root, and many containers lack what it needs.
        for is_sandboxed in (True, False) if os.geteuid() else (False,):
            options = {"executable_path": path, "chromium_sandbox": is_sandboxed}
            self.config.launch_options.update(options, args=_NO_NETWORK)
            try:
                await self._maybe_launch_browser()
                return
            except BrowserError as error:
                cause = error.message.partition("\n")[0]
                if not is_sandboxed:
                    advice = "Install it, or name it in `[crawl] browser`."
                    raise UserError(f"Chromium does not start: {cause}. {advice}") from error
                log.warning("Chromium does not start in its sandbox, so it is tried without.")


class Renderer:
    def __init__(self, crawler: Crawler, fetcher: Fetcher, settings: CrawlSettings) -> None:
        self._fetcher = fetcher
        self._settings = settings
        self._browser = _Browser(crawler)
        self._opening: asyncio.Task[None] | None = None
        self._pages = asyncio.Semaphore(_PAGES_AT_ONCE)
        self._scripts: dict[str, Reply] = {}  # every page of a shop loads the same ones

    async def render(self, url: str, html: str) -> str:
        """The page as its scripts leave it."""
        if self._opening is None:
            path = self._settings.browser or next(filter(None, map(shutil.which, _BROWSERS)), None)
            self._opening = asyncio.create_task(self._browser.open(path))
        await asyncio.shield(self._opening)
        load = _Load(self, html, self._settings.timeout)
        meta = {
            "playwright": True,
            "playwright_context_kwargs": {
                "user_agent": user_agent(self._settings),
                "service_workers": "block",
                "accept_downloads": False,
            },
            "playwright_include_page": True,
            "playwright_page_init_callback": load.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(load.settle)],
        }
        request = Request(url, meta=meta)
        async with self._pages:
            try:
                longest = 2 * self._settings.timeout + MOST_REQUESTS * self._fetcher.delay(url)
                async with asyncio.timeout(longest):
                    response = await self._browser.download_request(request)
            except (BrowserError, TimeoutError) as error:
                cause = str(error).partition("\n")[0] or "its scripts never end"
                raise FetchError("render", f"{url} cannot be rendered: {cause}") from error
            finally:
                if page := request.meta.get("playwright_page"):
                    with suppress(BrowserError):
                        await page.close()
        return str(response.text)

    async def fetch(self, route: Route) -> Reply:
        request = route.request
        if reply := self._scripts.get(request.url):
            return reply
        headers = {
            name.title(): v for name, v in request.headers.items() if name in _PASSED_HEADERS
        }
        post = (request.post_data_buffer or b"") if request.method == "POST" else None
        reply = await self._fetcher.get(request.url, "asset", headers, post)
        if request.resource_type == "script" and reply.status == 200:
            if sum(len(each.body) for each in self._scripts.values()) > _MOST_REMEMBERED_BYTES:
                self._scripts.clear()
            self._scripts[request.url] = reply
        return reply

    async def close(self) -> None:
        await self._browser.close()


class _Load:
    """The requests of one page."""

    def __init__(self, renderer: Renderer, html: str, patience: float) -> None:
        self._renderer = renderer
        self._html: str | None = html
        self._patience = patience
        self._requests = self._open = 0
        self._busy_at = time.monotonic()

    async def prepare(self, page: Page, _request: Any) -> None:
        await page.route("**", self._answer)

    async def settle(self, page: Page) -> None:
        """Waits until the page has loaded and then asked for nothing for a moment."""
        while True:
            while self._open or time.monotonic() - self._busy_at < _QUIET_SECONDS:
                await asyncio.sleep(_POLL_SECONDS)
            requests = self._requests
            await page.wait_for_load_state("load", timeout=self._patience * 1000)
            # On the page's own clock, which a busy machine slows as much as it does the scripts.
            await page.evaluate("ms => new Promise(done => setTimeout(done, ms))", 250)
            if requests == self._requests:
                return

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(BrowserError):  # the page has been closed
            if request.is_navigation_request():
                html, self._html = self._html, None
                # 204 leaves the page as it is, where an error would replace it.
                status, content_type = 204 if html is None else 200, "text/html; charset=utf-8"
                await route.fulfill(status=status, body=html or "", content_type=content_type)
            elif (
                request.resource_type in _FETCHED_TYPES
                and request.method in ("GET", "POST")
                and self._requests < MOST_REQUESTS
            ):
                await self._relay(route)
            else:
                await route.abort()

    async def _relay(self, route: Route) -> None:
        self._requests += 1
        self._open += 1
        try:
            reply = await self._renderer.fetch(route)
            content_type = reply.headers.get("content-type", "").partition("\n")[0]
            await route.fulfill(status=reply.status, body=reply.body, content_type=content_type)
        except (FetchError, Stopped):
            await route.abort()
        finally:
            self._open -= 1
            self._busy_at = time.monotonic()
