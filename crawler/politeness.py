"""Fetching within the rules: scope and robots.txt on every hop, pacing, retries and back-off."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urljoin

from catalog import clock
from catalog.errors import UserError
from catalog.settings.crawl import CrawlSettings
from catalog.urls import authority, canonical, origin
from crawler.exchange import Ask, FetchError, Postponed, Reply, Transport
from crawler.robots import MOST_ROBOTS_BYTES, Robots
from crawler.scope import Purpose, Scope
from crawler.sitemaps import MOST_SITEMAP_BYTES

MOST_BYTES: dict[Purpose, int] = {
    "page": 16 * 2**20,
    "asset": 20 * 2**20,
    "document": 50 * 2**20,
    "sitemap": MOST_SITEMAP_BYTES,
    "robots": MOST_ROBOTS_BYTES,
}
MOST_REDIRECTS = 10
RETRIES = 2
# A longer `Retry-After` ends the run, and the scheduler comes back at that time.
LONGEST_WAIT_SECONDS = 120
_REDIRECTS = (301, 302, 303, 307, 308)
_SLOW_DOWN = (429, 503)
_PAGE_TYPES = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
_IMAGE_TYPES = {"Accept": "image/webp,image/png,image/jpeg,*/*;q=0.8"}


class Pace:
    """Spaces out the requests to one host."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.postponed: Postponed | None = None
        self._extra = 0.0
        self._last = float("-inf")
        self._paused_until = 0.0
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            while not self.postponed and (left := self._next() - time.monotonic()) > 0:
                await asyncio.sleep(left)
            if self.postponed:
                raise self.postponed
            self._last = time.monotonic()

    def slow_down(self, pause: float, backoff: float) -> None:
        now = time.monotonic()
        if now >= self._paused_until:  # refusals of requests that were open together count once
            self._extra = min(max(2 * self._extra, backoff / 8), 4 * backoff)
        self._paused_until = max(self._paused_until, now + pause)

    def recover(self) -> None:
        self._extra = self._extra * 0.9 if self._extra > 0.01 else 0.0

    def _next(self) -> float:
        return max(self._last + self.delay + self._extra, self._paused_until)


class Fetcher:
    def __init__(
        self, send: Transport, scope: Scope, settings: CrawlSettings, delay: float | None = None
    ) -> None:
        self.scope = scope
        self._send = send
        self._backoff = settings.backoff
        self._delay = settings.delay if delay is None else delay
        self._paces: dict[str, Pace] = {}
        self._robots: dict[str, tuple[float, asyncio.Task[Robots]]] = {}

    async def get(
        self,
        url: str,
        purpose: Purpose,
        headers: Mapping[str, str] | None = None,
        post: bytes | None = None,
    ) -> Reply:
        """The answer at the end of any redirects, whatever its status. Raises `FetchError`."""
        accept = _IMAGE_TYPES if purpose == "asset" else _PAGE_TYPES
        first = url
        for hop in range(MOST_REDIRECTS + 1):
            try:
                # A redirect is followed as given: a site may insist on its session parameter.
                url = canonical(url, keep_parameters=True)
            except UserError as error:
                raise FetchError("bad_address", str(error)) from error
            if reason := self.scope.refusal(url, purpose, is_hop=hop > 0):
                subject = f"{first} redirects to {url}, but" if hop else f"{url} is out of scope:"
                raise FetchError("out_of_scope", f"{subject} {reason}")
            if purpose != "robots" and not (await self.robots(url)).allows(url):
                raise FetchError("robots", f"robots.txt disallows {url}")
            ask = Ask(
                url, MOST_BYTES[purpose], {**accept, **(headers or {})}, purpose == "robots", post
            )
            reply = await self._with_retries(ask)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            post = post if reply.status in (307, 308) else None
            try:
                url = urljoin(url, reply.headers["location"].partition("\n")[0])
            except ValueError as error:
                raise FetchError("bad_address", f"{url} redirects nowhere: {error}") from error
        raise FetchError("redirect_loop", f"{first} redirects more than {MOST_REDIRECTS} times")

    async def robots(self, url: str) -> Robots:
        """The rules of this canonical URL's host, fetched once a day."""
        root = origin(url)
        expires_at, task = self._robots.get(root, (0.0, None))
        if task is None or time.monotonic() > expires_at:
            task = asyncio.create_task(self._fetch_robots(root))
            self._robots[root] = (time.monotonic() + clock.DAY, task)
        return task.result() if task.done() else await asyncio.shield(task)

    def delay(self, url: str) -> float:
        """Seconds between requests to this canonical URL's host."""
        return self._pace(url).delay

    def close(self) -> None:
        for _, task in self._robots.values():
            task.cancel()

    async def _fetch_robots(self, root: str) -> Robots:
        url = f"{root}/robots.txt"
        try:
            reply = await self.get(url, "robots")
        except FetchError as error:
            if error.kind == "redirect_loop":  # the RFC counts this as no file
                return Robots()
            if isinstance(error, Postponed) or error.kind == "private_address":
                raise
            raise Postponed(error.kind, f"robots.txt cannot be read: {error}") from error
        if reply.status >= 500:
            raise Postponed(f"http_{reply.status}", f"{url} answers {reply.status}")
        robots = Robots(reply.body if 200 <= reply.status < 300 else b"")
        pace = self._pace(url)
        pace.delay = max(pace.delay, robots.delay)
        return robots

    def _pace(self, url: str) -> Pace:
        host = authority(url).removeprefix("www.")
        return self._paces.get(host) or self._paces.setdefault(host, Pace(self._delay))

    async def _with_retries(self, ask: Ask) -> Reply:
        pace = self._pace(ask.url)
        attempt = 0
        while True:
            await pace.wait()
            is_last, pause = attempt == RETRIES, self._backoff * 2**attempt
            attempt += 1
            try:
                reply = await self._send(ask)
            except FetchError as error:
                if is_last or not error.may_pass:
                    raise
                await asyncio.sleep(pause)
                continue
            if reply.status in _SLOW_DOWN:
                self._give_way(pace, reply, pause, is_last)
            elif reply.status < 500 and reply.status != 408:
                pace.recover()
                return reply
            elif not is_last:
                await asyncio.sleep(pause)
            if is_last:
                return reply

    def _give_way(self, pace: Pace, reply: Reply, pause: float, is_last: bool) -> None:
        asked = _retry_after(reply)
        if asked > LONGEST_WAIT_SECONDS or (is_last and reply.status == 429):
            wish = f" and asks us to wait {asked} seconds" if asked else ""
            pace.postponed = Postponed(
                f"http_{reply.status}",
                f"{reply.url} answers {reply.status}{wish}",
                clock.now() + asked if asked > LONGEST_WAIT_SECONDS else None,
            )
            raise pace.postponed
        pace.slow_down(max(asked, 0 if is_last else pause), self._backoff)


def _retry_after(reply: Reply) -> int:
    value = reply.headers.get("retry-after", "").partition("\n")[0].strip()
    with suppress(ValueError, OverflowError):
        if value.isdecimal():
            return int(value)
        return max(0, int(parsedate_to_datetime(value).timestamp()) - clock.now())
    return 0
