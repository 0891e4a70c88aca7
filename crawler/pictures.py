"""Fetches the pictures of a source's offers while its crawl goes on, and stores thumbnails."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from catalog.home import Home
from catalog.images import save_thumbnail
from catalog.pictures import wanted_pictures
from catalog.store import set_thumbnails
from crawler.exchange import FetchError
from crawler.politeness import Fetcher
from crawler.tally import Tally
from crawler.thumbnails import thumbnail
from crawler.visits import status_error
from crawler.workers import Workers

# A batch is stored when all of it is fetched, so a slow host gets small ones.
_SMALL_BATCH, _LARGE_BATCH = 16, 100
_POLL_SECONDS = 1
# A host that refuses this many pictures in a row is only sampled, until one works again.
_MOST_FAILURES = 30
_SAMPLE = 0.05


class Pictures:
    """The queue is the offers that lack a thumbnail, so a killed run loses none."""

    def __init__(
        self, home: Home, site_id: int, fetcher: Fetcher, workers: Workers, tally: Tally
    ) -> None:
        self._home = home
        self._site_id = site_id
        self._fetcher = fetcher
        self._workers = workers
        self._tally = tally
        self._lanes = asyncio.Semaphore(max(1, home.settings.crawl.concurrency // 2))
        self._failures: Counter[str] = Counter()  # in a row, by host
        self._given_up: set[int] = set()  # hashes of addresses
        self._batch = _SMALL_BATCH
        self.walk_ended = asyncio.Event()

    async def run(self, page_ids: Collection[int] | None = None) -> None:
        """Follows new offers until the walk has ended, then looks for changed pictures."""
        after_id = 0
        while not self.walk_ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self.walk_ended.wait(), _POLL_SECONDS)
            after_id = await self._catch_up(after_id, page_ids)
        await self._catch_up(0, page_ids)

    async def _catch_up(self, after_id: int, page_ids: Collection[int] | None) -> int:
        while wanted := await asyncio.to_thread(self._wanted, after_id, page_ids):
            after_id = wanted[-1][0]
            urls = [url for url in {url for _, url in wanted} if hash(url) not in self._given_up]
            started = time.monotonic()
            fetched = await asyncio.gather(*map(self._fetch, urls))
            self._batch = _LARGE_BATCH if time.monotonic() - started < 3 else _SMALL_BATCH
            if small := {url: webp for url, webp in zip(urls, fetched, strict=True) if webp}:
                await asyncio.to_thread(self._store, small)
                self._tally.counts["images"] += len(small)
        return after_id

    async def _fetch(self, url: str) -> bytes | None:
        host = url.split("/")[2]
        async with self._lanes:
            if self._failures[host] < _MOST_FAILURES or random.random() < _SAMPLE:
                try:
                    reply = await self._fetcher.get(url, "asset")
                    if reply.status != 200:
                        raise status_error(reply)
                    webp = await self._workers.run(url, thumbnail, reply.body, url)
                    self._failures[host] = 0
                    return webp
                except FetchError as error:
                    self._failures[host] += 1
                    self._tally.note_error(error, "image_")
        self._given_up.add(hash(url))
        return None

    def _wanted(self, after_id: int, page_ids: Collection[int] | None) -> list[tuple[int, str]]:
        with self._home.database.reading() as connection:
            return wanted_pictures(connection, self._site_id, after_id, self._batch, page_ids)

    def _store(self, small: dict[str, bytes]) -> None:
        with self._home.database.writing() as connection:
            keys = {url: save_thumbnail(connection, webp) for url, webp in small.items()}
            set_thumbnails(self._home, connection, self._site_id, keys)
