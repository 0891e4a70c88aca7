"""Keeps searches and clicks in memory, and has a thread write them a batch at a time."""

import logging
import threading
import time
from collections import deque
from typing import Any

from catalog import query_log
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.query_log import logged_form
from catalog.visitors import Visitors

FLUSH_SECONDS = 2.0
MOST_WAITING = 50_000  # past it the oldest are dropped, since searching matters more

_Waiting = deque[tuple[Any, ...]]
_log = logging.getLogger("specseek")


class Recorder:
    """The request only appends a tuple. Its address becomes a visitor's number when written."""

    def __init__(self, home: Home, visitors: Visitors) -> None:
        self._home = home
        self._visitors = visitors
        self._searches: _Waiting = deque(maxlen=MOST_WAITING)
        self._clicks: _Waiting = deque(maxlen=MOST_WAITING)
        self._writing = threading.Lock()
        self._timer: threading.Timer | None = None

    def search(self, query: str, address: str, total: int, seconds: float, on_site: bool) -> None:
        self._searches.append((query, address, total, seconds, on_site))
        if self._timer is None:
            self._write_soon()

    def click(self, query: str, address: str | None, product_id: int, position: int) -> None:
        self._clicks.append((query, address, product_id, position))
        if self._timer is None:
            self._write_soon()

    def flush(self) -> None:
        """Writes what waits. If the database is down, that batch is lost."""
        with self._writing:
            timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            searches, clicks = _taken(self._searches), _taken(self._clicks)
            try:
                if searches or clicks:
                    self._write(searches, clicks)
            except Unavailable as error:
                _log.warning("%d searches were not logged: %s", len(searches), error)

    def _write(self, searches: list[tuple[Any, ...]], clicks: list[tuple[Any, ...]]) -> None:
        at, visitor = int(time.time()), self._visitors.number
        query_log.record(
            self._home,
            [
                (at, logged_form(query), visitor(address), total, int(seconds * 1e6), on_site)
                for query, address, total, seconds, on_site in searches
            ],
            [(at, logged_form(query), visitor(address), *rest) for query, address, *rest in clicks],
        )

    def _write_soon(self) -> None:
        self._timer = timer = threading.Timer(FLUSH_SECONDS, self.flush)
        timer.daemon = False  # so that a worker which is ending waits for its last batch
        timer.start()


def _taken(waiting: _Waiting) -> list[tuple[Any, ...]]:
    return [waiting.popleft() for _ in range(len(waiting))]
