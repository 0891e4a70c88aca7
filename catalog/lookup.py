"""Reads and changes rows by lists of keys, of any length."""

from collections.abc import Iterable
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
        # Past SQLAlchemy, whose result object would cost a search as much as the reading does.
        cursor = connection.connection.cursor()
        try:
            cursor.execute(_for_keys(statement, connection.dialect, len(chunk)), tuple(chunk))
            rows += cursor.fetchall()
        except connection.dialect.loaded_dbapi.Error as error:
            if explanation := connection.get_execution_options()["explain"](error):
                raise explanation from error
            raise
        finally:
            cursor.close()
    return rows


def change_for(
    connection: Connection, statement: Update | Delete, column: Any, keys: Iterable[int]
) -> None:
    """Runs `statement` on the rows whose `column` is among `keys`."""
    for chunk in in_chunks(sorted(keys)):
        connection.execute(statement.where(column.in_(_CHUNK)), {"keys": chunk})


@lru_cache(maxsize=256)
def _for_keys(statement: Select[*tuple[Any, ...]], dialect: Dialect, count: int) -> str:
    marker = "?" if dialect.paramstyle == "qmark" else "%s"
    return ",".join([marker] * count).join(_around_keys(statement, dialect))


@lru_cache(maxsize=256)
def _around_keys(statement: Select[*tuple[Any, ...]], dialect: Dialect) -> tuple[str, str]:
    sql = str(statement.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))
    before, after = sql.split("/*keys*/")
    return before, after
