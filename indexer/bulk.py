"""Reads and analyses many products, on every core when there are enough to repay the start-up.

Like products are put together: by category, then brand, then name. A query's matches then share
cache lines and pages, and most blocks of rows can be ruled out unread. Answers do not depend on it.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec
import numpy as np
from numpy.typing import NDArray

from catalog.errors import Unavailable
from catalog.home import Home
from catalog.products import encoded_cards, indexables
from indexer.batch import Batch
from indexer.documents import analyse

PRODUCTS_PER_BATCH = 5_000  # like products come together, so all may be long ones
LEAST_PRODUCTS_FOR_WORKERS = 60_000
_KEY_BYTES = 16

T = TypeVar("T")
Ids = NDArray[np.int64]
_Task = Callable[[Home, Ids], T]
_Runner = Callable[[_Task[Any], Ids], Iterator[Any]]


class _Heading(msgspec.Struct, gc=False):
    """The part of a card that gives a product its place."""

    name: str
    brand: str | None
    category: str | None


_read_heading = msgspec.json.Decoder(_Heading).decode


def read_batch(home: Home, ids: Sequence[int] | Ids) -> Batch:
    """Those of the products that are live."""
    with home.database.reading() as connection:
        products = indexables(connection, np.sort(ids).tolist())
    products.sort(key=lambda product: (product.category or "", product.brand or "", product.name))
    return analyse(products, home)


def analysed(home: Home, ids: Ids) -> Generator[Batch, None, None]:
    """Only a few batches are held at once."""
    with _runner(home, len(ids)) as run:
        if len(ids) > PRODUCTS_PER_BATCH:
            ids = ids[np.concatenate(list(run(_keys, ids))).argsort(kind="stable")]
        yield from run(read_batch, ids)


def _keys(home: Home, ids: Ids) -> NDArray[np.bytes_]:
    """Short, so that a million sort quickly. They only decide which batch a product is in."""
    with home.database.reading() as connection:
        cards = encoded_cards(connection, wanted := ids.tolist())

    @cache
    def shelf(category: str | None, brand: str | None) -> bytes:
        parts = (category or "").partition(">")[0], category or "", brand or ""
        return b"".join([(crc32(part.encode()) & 0xFFFF).to_bytes(2) for part in parts])

    def key(card: bytes | None) -> bytes:
        if card is None:
            return b""
        heading = _read_heading(card)
        return shelf(heading.category, heading.brand) + heading.name.encode()

    return np.array(list(map(key, map(cards.get, wanted))), f"S{_KEY_BYTES}")


def _chunks(ids: Ids) -> Iterator[Ids]:
    return (ids[at : at + PRODUCTS_PER_BATCH] for at in range(0, len(ids), PRODUCTS_PER_BATCH))


@contextmanager
def _runner(home: Home, products: int) -> Iterator[_Runner]:
    """Runs a task on each chunk of some IDs, and gives the results in order."""
    workers = min(_cores(), -(-products // PRODUCTS_PER_BATCH))
    if products < LEAST_PRODUCTS_FOR_WORKERS or workers < 2:
        yield lambda task, ids: map(partial(task, home), _chunks(ids))
        return
    # A fork would inherit the write lock and the database's connections.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)

    def run(task: _Task[T], ids: Ids) -> Iterator[T]:
        running: deque[Future[T]] = deque()
        for chunk in _chunks(ids):
            running.append(pool.submit(_work, task, home.path, chunk))
            if len(running) > workers + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    try:
        yield run
    except BrokenProcessPool as error:
        raise Unavailable(
            "An indexing process was killed, perhaps for lack of memory. The index is as it was."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C for all
    gc.disable()  # analysis makes millions of objects; one collection after each batch is enough
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


_worker_home = cache(Home)


def _work(task: _Task[T], path: Path, ids: Ids) -> T:
    result = task(_worker_home(path), ids)
    gc.collect(0)
    return result
