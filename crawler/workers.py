"""Processes that parse what a crawl fetches: on other cores, and where a crash costs one page."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from catalog.errors import UserError
from catalog.sites import Site
from crawler.digest import Digest, Digester
from crawler.exchange import FetchError

T = TypeVar("T")

_MOST_WORKERS = 4
_PATIENCE_SECONDS = 120
_digester: Digester  # in a worker


class Workers:
    """Create it before any thread that does real work, because it forks."""

    def __init__(self, site: Site) -> None:
        self._site = site
        # A fork has everything imported already.
        self._pool = self._start("fork" if sys.platform == "linux" else "spawn")

    async def digest(self, url: str, html: str, robots_header: str = "") -> Digest:
        return await self.run(url, _digest, url, html, robots_header)

    async def run(self, url: str, work: Callable[..., T], *arguments: Any) -> T:
        """Whatever goes wrong is a `FetchError` about `url`."""
        # The death of one worker fails every task in the pool, so each gets a second try.
        for _ in range(2):
            pool = self._pool
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    return await asyncio.wrap_future(pool.submit(_tidily, work, *arguments))
            except (BrokenProcessPool, TimeoutError):
                if pool is self._pool:
                    self.close()
                    self._pool = self._start("spawn")
            except UserError as error:
                raise FetchError("unreadable", str(error)) from error
            except Exception as error:
                raise FetchError("unreadable", f"{url} cannot be read: {error!r}") from error
        raise FetchError("unreadable", f"{url} crashes or hangs the parser")

    def close(self) -> None:
        for worker in multiprocessing.active_children():
            worker.kill()
        self._pool.shutdown()

    def _start(self, method: str) -> ProcessPoolExecutor:
        count = min(os.cpu_count() or 1, _MOST_WORKERS)
        context = multiprocessing.get_context(method)
        pool = ProcessPoolExecutor(count, context, _prepare, (self._site,))
        gc.freeze()  # so that collections neither walk nor copy what is shared
        # The one other thread waits on a pipe, and holds no lock that a worker could inherit.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(int)
        return pool


def _prepare(site: Site) -> None:
    global _digester
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _digester = Digester(site)
    gc.disable()  # see `_tidily`


def _tidily(work: Callable[..., T], *arguments: Any) -> T:
    """A parsed page is a cycle that holds megabytes which the collector cannot see.

    One collection after each task frees it while it is young, and none is wasted during the task.
    """
    try:
        return work(*arguments)
    finally:
        gc.collect(0)


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _digest(url: str, html: str, robots_header: str) -> Digest:
    return _digester.digest(url, html, robots_header)
