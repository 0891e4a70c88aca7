"""Reads and changes rows by lists of keys, of any length."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Delete, Dialect, Select, Update, bindparam, literal_column

from catalog.database import in_chunks

# Stands for the list of keys in a statement: `select(...).where(column.in_(KEYS))`.
KEYS: list[Any] = [literal_column("/*keys*/")]
_CHUNK: Any = bindparam("keys", expanding=True)


def rows_for(
    connection: Connection, statement: Select[*tuple[Any, ...]], keys: Iterable[int]
) -> list[Any]:
    """The rows of a constant `statement` for these integer keys, as the driver's own tuples."""
    rows: list[Any] = []
    for chunk in in_chunks(keys if isinstance(keys, list) else sorted(keys)):
        rows += _fetched(connection, _for_keys(statement, connection.dialect, len(chunk)), chunk)
    return rows


def all_rows(connection: Connection, statement: Select[*tuple[Any, ...]]) -> Sequence[Any]:
    """As the driver's own tuples. Any values in `statement` must be numbers."""
    return _fetched(connection, _written_out(statement, connection.dialect), ())


def _fetched(connection: Connection, sql: str, values: Sequence[int]) -> Sequence[Any]:
    # Past SQLAlchemy, whose result object would cost a search as much as the reading does.
    cursor = connection.connection.cursor()
    try:
        cursor.execute(sql, tuple(values))
        return cursor.fetchall()
    except connection.dialect.loaded_dbapi.Error as error:
        if explanation := connection.get_execution_options()["explain"](error):
            raise explanation from error
        raise
    finally:
        cursor.close()


def change_for(
    connection: Connection, statement: Update | Delete, column: Any, keys: Iterable[int]
) -> None:
    """Runs `statement` on the rows whose `column` is among `keys`."""
    for chunk in in_chunks(sorted(keys)):
        connection.execute(statement.where(column.in_(_CHUNK)), {"keys": chunk})


@lru_cache(maxsize=256)
def _for_keys(statement: Select[*tuple[Any, ...]], dialect: Dialect, count: int) -> str:
    marker = "?" if dialect.paramstyle == "qmark" else "%s"
    return _written_out(statement, dialect).replace("/*keys*/", ",".join([marker] * count))


@lru_cache(maxsize=256)
def _written_out(statement: Select[*tuple[Any, ...]], dialect: Dialect) -> str:
    return str(statement.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))
