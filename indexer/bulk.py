"""Reads and analyses many products, on every core when there are enough to repay the start-up.

Like products are put together: by category, then brand, then name. A query's matches then share
cache lines and pages, and most blocks of rows can be ruled out unread. Answers do not depend on it.
"""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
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
from indexer.ahead import results_in_order
from indexer.batch import Batch
from indexer.documents import analyse

PRODUCTS_PER_BATCH = 5_000  # like products come together, so all may be long ones
LEAST_PRODUCTS_FOR_WORKERS = 60_000
_KEY = "S32"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 1 << 28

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


def read_batch(home: Home, ids: Sequence[int]) -> Batch:
    """Those of the products that are live."""
    wanted = np.array(ids, np.int64)
    return _analysed(home, wanted[_keys(home, wanted).argsort(kind="stable")])


def analysed(home: Home, ids: Ids) -> Generator[Batch, None, None]:
    """Only a few batches are held at once."""
    with _runner(home, len(ids)) as run:
        keys = np.concatenate([np.empty(0, _KEY), *run(_keys, ids)])
        yield from run(_analysed, ids[keys.argsort(kind="stable")])


def _analysed(home: Home, ids: Ids) -> Batch:
    with home.database.reading() as connection:
        products = indexables(connection, ids.tolist())
    return analyse(products, home)


def _keys(home: Home, ids: Ids) -> NDArray[np.bytes_]:
    """Short, so that a million sort quickly."""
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

    return np.array(list(map(key, map(cards.get, wanted))), _KEY)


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
        submitting = (pool.submit(_work, task, home.path, chunk) for chunk in _chunks(ids))
        return results_in_order(submitting, workers + 1)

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
    _keep_freed_memory()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _keep_freed_memory() -> None:
    """Or each batch gives its arrays back, and a fifth of its time goes on getting new pages."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _KEPT_BYTES)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


_worker_home = cache(Home)


def _work(task: _Task[T], path: Path, ids: Ids) -> T:
    result = task(_worker_home(path), ids)
    gc.collect(0)
    return result
