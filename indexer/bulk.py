"""Reads and analyses many products, on every core when there are enough to repay the start-up."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

import numpy as np
from catalog.products import indexables
from numpy.typing import NDArray

from catalog.errors import Unavailable
from catalog.home import Home
from indexer.batch import Batch
from indexer.documents import analyse

PRODUCTS_PER_BATCH = 20_000
LEAST_PRODUCTS_FOR_WORKERS = 60_000


def read_batch(home: Home, ids: Sequence[int]) -> Batch:
    """Those of the products that are live."""
    with home.database.reading() as connection:
        products = indexables(connection, ids)
    return analyse(products, home)


def analysed(home: Home, ids: NDArray[np.int64]) -> Generator[Batch, None, None]:
    """Batches in the order of `ids`. Only a few are held at once."""
    chunks = [ids[at : at + PRODUCTS_PER_BATCH] for at in range(0, len(ids), PRODUCTS_PER_BATCH)]
    workers = min(_cores(), len(chunks))
    if len(ids) < LEAST_PRODUCTS_FOR_WORKERS or workers < 2:
        yield from (read_batch(home, chunk.tolist()) for chunk in chunks)
        return
    # A fork would inherit the write lock and the database's connections.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    running: deque[Future[Batch]] = deque()
    try:
        for chunk in chunks:
            running.append(pool.submit(_work, home.path, chunk))
            if len(running) > workers + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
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


def _work(path: Path, ids: NDArray[np.int64]) -> Batch:
    batch = read_batch(_worker_home(path), ids.tolist())
    gc.collect(0)
    return batch
