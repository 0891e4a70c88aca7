"""SQLite, in write-ahead-log mode."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext

from catalog.database import ENGINE_OPTIONS, TURN_WAIT_SECONDS
from catalog.errors import Unavailable

_KEPT = "What was saved before is intact."
_FAULTS = {
    sqlite3.SQLITE_FULL: f"cannot grow, because the disk is full. {_KEPT} Free some space",
    sqlite3.SQLITE_IOERR: f"cannot be written or read. {_KEPT} The disk may be full or failing",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check its folder, its permissions and free space",
    sqlite3.SQLITE_READONLY: "is read-only. Check its permissions and those of its folder",
    sqlite3.SQLITE_BUSY: f"has been locked by another program for {TURN_WAIT_SECONDS} s",
}
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DatabaseDamaged(Unavailable):
    """The file is not a whole SQLite database."""


class Sqlite:
    outage_seconds = 0.0  # a file does not go away and come back

    def __init__(self, url: URL) -> None:
        self._file = url.database
        self.engine = create_engine(
            url.set(drivername="sqlite"),
            connect_args={"timeout": TURN_WAIT_SECONDS},
            execution_options={"explain": lambda error: _explanation(error, self._file)},
            **ENGINE_OPTIONS,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "handle_error", self._explain)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def prepare(self) -> None:
        deadline = time.monotonic() + TURN_WAIT_SECONDS
        with closing(self.engine.raw_connection()) as raw, explained(self._file):
            while True:
                try:
                    raw.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    # SQLite does not queue for this lock, which rival first starts all want.
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.02)

    def hold(self, connection: Connection) -> None:
        # Searches seldom read a page twice, and a small cache stays in the processor's own.
        connection.exec_driver_sql("PRAGMA cache_size = -256")

    def close(self) -> None:
        self.engine.dispose()

    def _explain(self, context: ExceptionContext) -> Exception | None:
        return _explanation(context.original_exception, self._file)


@contextmanager
def explained(file: object) -> Iterator[None]:
    """For calls that go to the driver and past SQLAlchemy."""
    try:
        yield
    except sqlite3.Error as error:
        if explanation := _explanation(error, file):
            raise explanation from error
        raise


def _explanation(error: BaseException, file: object) -> Unavailable | None:
    if _code(error) in _DAMAGE:
        return DatabaseDamaged(
            f"The database {file} is damaged ({error}). Put a backup back with `specseek restore`."
        )
    if fault := _FAULTS.get(_code(error)):
        return Unavailable(f"The database {file} {fault}.")
    return None


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only add detail


def _configure(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    for pragma in (
        "synchronous = FULL",
        "foreign_keys = ON",
        "cache_size = -16000",  # in KiB. Mapping the file would keep all that was read resident
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
