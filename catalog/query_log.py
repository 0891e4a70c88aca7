"""Stores searches and clicks, and forgets them again. No address is ever stored."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, delete, func, select

from catalog.clock import DAY, now
from catalog.database import in_chunks
from catalog.home import Home
from catalog.tables.admin import LONGEST_LOGGED_QUERY, clicks, link_reports, searches

_ROWS_PER_INSERT = 500
_ROWS_PER_DELETE = 20_000


class Search(NamedTuple):
    made_at: int
    query: str
    visitor: int
    total: int
    microseconds: int
    on_site: bool


class Click(NamedTuple):
    made_at: int
    query: str
    visitor: int
    product_id: int
    position: int


def logged_form(query: str) -> str:
    return " ".join(query.lower().split())[:LONGEST_LOGGED_QUERY]


def record(
    home: Home, searched: Sequence[tuple[Any, ...]], clicked: Sequence[tuple[Any, ...]]
) -> None:
    """Takes tuples in the shape of `Search` and of `Click`, their queries in `logged_form`."""
    with home.database.writing() as connection:
        _append(connection, searches, Search._fields, searched)
        _append(connection, clicks, Click._fields, clicked)


def forget_old(home: Home) -> None:
    settings = home.settings.admin
    horizon = now() - settings.query_log_days * DAY
    connection = home.database.held()
    for table in (searches, clicks, link_reports):
        ids = table.c.id
        surplus = select(ids).order_by(ids.desc()).offset(settings.query_log_rows).limit(1)
        is_over = (table.c.made_at < horizon) | (ids <= (connection.scalar(surplus) or 0))
        first, last = connection.execute(select(func.min(ids), func.max(ids)).where(is_over)).one()
        # In pieces, since other writers wait for each.
        for start in range(first, last + 1, _ROWS_PER_DELETE) if first else ():
            with home.database.writing() as writer:
                piece = ids.between(start, start + _ROWS_PER_DELETE - 1)
                writer.execute(delete(table).where(piece, is_over))


def _append(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Many rows to a statement: SQLite's driver hands over the GIL once for each statement."""
    marker = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    one_row = f"({','.join([marker] * len(columns))})"
    names = ",".join(map(connection.dialect.identifier_preparer.quote, columns))
    for some in in_chunks(rows, _ROWS_PER_INSERT):
        sql = f"INSERT INTO {table.name} ({names}) VALUES {','.join([one_row] * len(some))}"
        connection.exec_driver_sql(sql, tuple(chain.from_iterable(some)))
