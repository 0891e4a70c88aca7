"""Writes of many rows at once, including the one statement whose syntax differs by database."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Dialect, Table
from sqlalchemy.dialects import mysql, sqlite

from catalog.tables.base import MYSQL_DIALECTS


def upsert(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    *,
    update: Sequence[str] = (),
    keys: Sequence[str] = (),
) -> None:
    """Inserts `rows`. Where one exists already, only the columns in `update` are overwritten.

    `keys` are the columns of the unique constraint that may clash; by default the primary key.
    """
    if rows:
        connection.execute(_statement(connection.dialect, table, update, keys), rows)


def put_rows(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    *,
    replace: bool = False,
) -> None:
    """Inserts tuples of numbers, text and bytes, with no work in Python for each value.

    `columns` are in the table's order. With `replace`, a row overwrites the one with its key.
    """
    if rows:
        sql = _positional_sql(connection.dialect, table, tuple(columns), replace)
        connection.exec_driver_sql(sql, list(rows))


@lru_cache(maxsize=256)
def _positional_sql(dialect: Dialect, table: Table, columns: tuple[str, ...], replace: bool) -> str:
    update = [name for name in columns if not table.c[name].primary_key]
    statement = _statement(dialect, table, update, ()) if replace else table.insert()
    sql = str(statement.compile(dialect=dialect, column_keys=list(columns), for_executemany=True))
    if not dialect.positional:
        for name in columns:
            sql = sql.replace(f"%({name})s", "%s")
    return sql


def _statement(
    dialect: Dialect, table: Table, update: Sequence[str], keys: Sequence[str]
) -> mysql.Insert | sqlite.Insert:
    keys = keys or table.primary_key.columns.keys()
    if dialect.name in MYSQL_DIALECTS:
        insert = mysql.insert(table)
        # Assigning a key to itself ignores the clash and, unlike INSERT IGNORE, nothing else.
        changes = {name: insert.inserted[name] for name in update} or {keys[0]: table.c[keys[0]]}
        return insert.on_duplicate_key_update(changes)
    statement = sqlite.insert(table)
    if not update:
        return statement.on_conflict_do_nothing()
    return statement.on_conflict_do_update(
        keys, set_={name: statement.excluded[name] for name in update}
    )
