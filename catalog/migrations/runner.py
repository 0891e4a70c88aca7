"""Runs Alembic, in one process at a time, so that a killed migration can simply be run again."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, event

from catalog.errors import Unavailable
from catalog.migrations import FOLDER, is_current

_WAIT_SECONDS = 3600
# What MySQL says when a table, column, index or foreign key was added or dropped already.
_DONE_ALREADY = {1050, 1051, 1060, 1061, 1091, 1826}
_alembic_globals = threading.Lock()


def upgrade(connection: Connection) -> None:
    """The caller then closes the connection for good, which drops its lock and its settings."""
    alone = _alone_in_sqlite if connection.dialect.name == "sqlite" else _alone_in_mysql
    with _alembic_globals, alone(connection):
        if not is_current(connection):
            command.upgrade(configuration(connection), "head")


def configuration(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    config.set_main_option("file_template", "v%%(rev)s_%%(slug)s")
    return config


@contextmanager
def _alone_in_sqlite(connection: Connection) -> Iterator[None]:
    """One transaction holds all of it."""
    # SQLite alters a table by copying it, and dropping the original would cascade.
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    yield
    connection.commit()


@contextmanager
def _alone_in_mysql(connection: Connection) -> Iterator[None]:
    """Each DDL statement commits by itself, so a second attempt passes over those that are done."""
    lock = f"SELECT GET_LOCK(LEFT(CONCAT('specseek ', DATABASE()), 64), {_WAIT_SECONDS})"
    if not connection.exec_driver_sql(lock).scalar():
        raise Unavailable("Another process has been migrating the database for an hour.")
    connection.commit()  # a view from before the wait would miss the rival's work
    driver_error = connection.dialect.loaded_dbapi.Error

    def execute(cursor: Any, statement: str, parameters: Any, _context: object) -> bool:
        try:
            cursor.execute(statement, parameters)
        except driver_error as error:
            if error.args[0] not in _DONE_ALREADY:
                raise
        return True

    event.listen(connection.engine, "do_execute", execute)
    try:
        yield
        connection.commit()
    finally:
        event.remove(connection.engine, "do_execute", execute)
