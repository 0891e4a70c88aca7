"""Keeps pages in flight while their results are committed in batches, on another thread."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from catalog.pages import PageRecord
from catalog.rows import Row
from crawler.exchange import Stopped
from crawler.health import Health
from crawler.lap import Lap
from crawler.visits import Visit, Visitor

_BATCH = 200
_MOST_AHEAD = 400
_COMMIT_SECONDS = 0.5


class Walk:
    def __init__(
        self,
        lap: Lap,
        visitor: Visitor,
        health: Health,
        concurrency: int,
        on_stored: Callable[[list[Row]], None],
    ) -> None:
        self._lap = lap
        self._visitor = visitor
        self._health = health
        self._lanes = self._ahead = concurrency
        self._on_stored = on_stored
        self._ready: asyncio.Queue[PageRecord] = asyncio.Queue()
        self._finished: list[Visit] = []
        self._open = 0  # pages taken and not yet finished
        self._is_worth_asking = False  # whether the frontier may have pages for idle lanes
        self._wake = asyncio.Event()
        self._interruption: BaseException | None = None

    def interrupt(self, reason: BaseException) -> None:
        """Has `run` commit what is finished, and raise `reason`."""
        self._interruption = self._interruption or reason
        self._wake.set()

    async def run(self) -> None:
        """Returns when the frontier is empty."""
        lanes = [asyncio.create_task(self._lane()) for _ in range(self._lanes)]
        try:
            while not self._interruption and await self._step():
                self._wake.clear()
                if not self._is_commit_due():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._wake.wait(), _COMMIT_SECONDS)
        finally:
            for lane in lanes:
                lane.cancel()
            await asyncio.wait(lanes)
        if self._interruption:
            await self._step()
            raise self._interruption

    async def _step(self) -> bool:
        batch, self._finished = self._finished, []
        self._is_worth_asking = False
        # A slow crawl takes few pages at a time, so that what it learns soon changes their order.
        self._ahead = min(max(self._lanes, 4 * len(batch), self._ahead * 3 // 4), _MOST_AHEAD)
        wanted = 0 if self._interruption else self._ahead - self._ready.qsize()
        step = await asyncio.to_thread(self._lap.step, batch, wanted)
        self._on_stored(step.rows)
        if step.must_stop:
            self.interrupt(Stopped())
        for page in step.pages:
            self._ready.put_nowait(page)
        self._open += len(step.pages)
        self._is_worth_asking |= step.may_have_more
        return bool(self._open or self._finished or step.may_have_more)

    def _is_commit_due(self) -> bool:
        is_starved = self._ready.empty() and self._is_worth_asking and bool(self._finished)
        is_full = len(self._finished) >= _BATCH
        return is_starved or is_full or not self._open or self._interruption is not None

    async def _lane(self) -> None:
        while True:
            page = await self._ready.get()
            if self._interruption:
                return None
            try:
                visit = await self._visitor.visit(page)
            except Exception as error:
                return self.interrupt(error)
            self._open -= 1
            self._finished.append(visit)
            is_list = bool(visit.entries or (visit.digest and not visit.digest.extraction.products))
            self._is_worth_asking |= is_list
            self._health.note(visit)
            if alarm := self._health.alarm():
                self.interrupt(alarm)
            if self._is_commit_due():
                self._wake.set()
