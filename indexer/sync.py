"""The one writer: brings the index up to date with SQL.

A pending row is deleted only after the index holds, durably, a reading of its product that was
made after the row was seen. So a crash, or a change in the meantime, costs only repeated work.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np

from catalog import pending
from catalog.database import in_chunks
from catalog.home import Home
from catalog.products import product_ids
from catalog.store import recompose_if_outdated
from indexer import documents
from indexer.batch import Batch
from indexer.bulk import analysed, read_batch
from indexer.engine import Engine
from indexer.engines import is_following, is_usable, set_following

Progress = Callable[[int, int], None]  # work done, and work in all

ROWS_PER_UPDATE = 10_000
# Updates use one core and merge as they go, so a backlog of this share of the index is rebuilt.
_REBUILD_SHARE = 0.25
_ROWS_PER_DELETE = 50_000  # keeps each transaction short


def sync(home: Home, engine: Engine, progress: Progress | None = None) -> int:
    """Makes every change committed so far searchable. Returns how many products it went over."""
    with engine.writer_lock():
        recompose_if_outdated(home)
        with home.database.reading() as connection:
            backlog = pending.count(connection)
        if not is_usable(home, engine) or (
            backlog > ROWS_PER_UPDATE and backlog > _REBUILD_SHARE * engine.view().size
        ):
            return _rebuild(home, engine, progress) + _drain(home, engine, None)
        if not backlog:
            engine.tidy()
            return 0
        return _drain(home, engine, progress)


def rebuild(home: Home, engine: Engine, progress: Progress | None = None) -> int:
    """Builds the index afresh while the old one serves. Returns how many products it holds."""
    with engine.writer_lock():
        recompose_if_outdated(home)
        _rebuild(home, engine, progress)
        _drain(home, engine, None)
        return engine.view().size


def _drain(home: Home, engine: Engine, progress: Progress | None) -> int:
    """Stops after the rows that wait now, so that a busy crawl cannot keep its caller forever."""
    with home.database.reading() as connection:
        waiting = pending.take(connection, pending.count(connection))
    rows_of: dict[int, list[int]] = {}
    for row, product in waiting:
        rows_of.setdefault(product, []).append(row)
    done = 0
    for ids in in_chunks(sorted(rows_of), ROWS_PER_UPDATE):
        batch = read_batch(home, ids)
        engine.update(batch, sorted(set(ids).difference(batch.ids.tolist())))
        _forget(home, [row for product in ids for row in rows_of[product]])
        done += len(ids)
        if progress:
            progress(done, len(rows_of))
    return done


def _rebuild(home: Home, engine: Engine, progress: Progress | None) -> int:
    if is_new := not is_following(home):
        set_following(home, False)  # the former index misses the work that is done from here on
    with home.database.reading() as connection:
        covered = np.array([row for row, _ in pending.take(connection, pending.count(connection))])
        ids = np.array(product_ids(connection), np.int64)

    def reported(batches: Iterator[Batch]) -> Iterator[Batch]:
        done = 0
        for batch in batches:
            yield batch
            done += len(batch.ids)
            if progress:
                progress(done, len(ids))

    with closing(analysed(home, ids)) as batches:
        engine.rebuild(reported(batches), documents.signature(home))
    _forget(home, covered.tolist())
    if is_new:
        set_following(home, True)
    return len(ids)


def _forget(home: Home, rows: Sequence[int]) -> None:
    for some in in_chunks(rows, _ROWS_PER_DELETE):
        with home.database.writing() as connection:
            pending.done(connection, some)
