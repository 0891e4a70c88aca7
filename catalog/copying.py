"""Makes one database equal to another, a little at a time, and checks that it is."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, Table, bindparam, delete, insert, select
from sqlalchemy.exc import DataError, IntegrityError

from catalog.database import Database
from catalog.errors import UserError
from catalog.tables import metadata
from catalog.tables.jobs import leases, receipts
from catalog.upsert import upsert

_ROWS_AT_ONCE = 500
# The others describe the processes that use a database, and mean nothing in a copy.
TABLES = [table for table in metadata.sorted_tables if table not in (leases, receipts)]

Progress = Callable[[int], object]


class _Pair(NamedTuple):
    """The rows of one key. A side that lacks it is None."""

    source: Any
    target: Any


def is_empty(connection: Connection) -> bool:
    return not any(connection.execute(select(table).limit(1)).first() for table in TABLES)


def overwrite(source: Connection, target: Connection, tables: Sequence[Table] = TABLES) -> None:
    """Replaces every row of `target`, within its transaction."""
    _clear(target, tables)
    for table in tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in some])


def catch_up(source: Connection, target: Database, progress: Progress) -> int:
    """Writes only what differs, in short transactions. Returns how many rows that was."""
    try:
        return _write_differences(source, target, progress)
    except IntegrityError:  # it is no earlier copy of this one, and its rows are in the way
        with target.writing() as connection:
            _clear(connection)
        return _write_differences(source, target, progress)


def first_difference(source: Connection, target: Connection, progress: Progress) -> str | None:
    """Compares every value of every row."""
    for table in TABLES:
        with closing(_differences(table, source, target, progress)) as pairs:
            pair = next(pairs, None)
        if pair:
            row = pair.target if pair.source is None else pair.source
            key = ", ".join(f"{key.name} {row._mapping[key]}" for key in table.primary_key)
            return f"the row of {table.name} with {key}"
    return None


def _clear(connection: Connection, tables: Sequence[Table] = TABLES) -> None:
    for table in reversed(tables):
        connection.execute(delete(table))


def _write_differences(source: Connection, target: Database, progress: Progress) -> int:
    changed = 0
    for table in reversed(TABLES):
        keys = list(table.primary_key)
        removal = delete(table).where(*(key == bindparam(key.name) for key in keys))
        with (
            target.reading() as seen,
            closing(_pairs(keys, keys, source, seen, lambda _: None)) as pairs,
        ):
            surplus = (pair.target._asdict() for pair in pairs if pair.source is None)
            while some := list(islice(surplus, _ROWS_AT_ONCE)):
                with target.writing() as connection:
                    connection.execute(removal, some)
                changed += len(some)
    for table in TABLES:
        with (
            target.reading() as seen,
            closing(_differences(table, source, seen, progress)) as pairs,
        ):
            rows = (pair.source._asdict() for pair in pairs)
            while some := list(islice(rows, _ROWS_AT_ONCE)):
                _put(target, table, some)
                changed += len(some)
    return changed


def _put(target: Database, table: Table, rows: list[dict[str, Any]]) -> None:
    values = [column.name for column in table.columns if not column.primary_key]
    try:
        with target.writing() as connection:
            upsert(connection, table, rows, update=values)
    except DataError as error:
        raise UserError(f"A row of {table.name} does not fit there: {error.orig}") from error


def _differences(
    table: Table, source: Connection, target: Connection, progress: Progress
) -> Generator[_Pair]:
    columns, keys = list(table.columns), list(table.primary_key)
    with closing(_pairs(columns, keys, source, target, progress)) as pairs:
        yield from (pair for pair in pairs if pair.source != pair.target)


def _pairs(
    columns: Sequence[Column[Any]],
    keys: Sequence[Column[Any]],
    source: Connection,
    target: Connection,
    progress: Progress,
) -> Generator[_Pair]:
    """Walks both sides in the order of their keys, which the binary collation makes the same."""
    query = select(*columns).order_by(*keys).execution_options(yield_per=_ROWS_AT_ONCE)
    key_of = itemgetter(*([column.name for column in columns].index(key.name) for key in keys))
    with source.execute(query) as ours, target.execute(query) as theirs:
        sides = merge(
            ((key_of(row), "source", row) for row in ours),
            ((key_of(row), "target", row) for row in theirs),
        )
        for _, group in groupby(sides, itemgetter(0)):
            rows = {side: row for _, side, row in group}
            progress(1)
            yield _Pair(rows.get("source"), rows.get("target"))
