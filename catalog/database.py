"""Connections and transactions. On every database, writers take turns and readers never wait."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import msgspec
from sqlalchemy import URL, Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError

from catalog import migrations
from catalog.errors import UserError

T = TypeVar("T")

# Far longer than any write transaction of ours, so that writers queue instead of failing.
TURN_WAIT_SECONDS = 120
# Long enough for a server to restart.
OUTAGE_SECONDS = 60
ENGINE_OPTIONS = {
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
}
_MOST_PARAMETERS = 900


class Backend(Protocol):
    """What differs by database. Its engines raise `Unavailable` for faults outside our code.

    Their execution option `explain` gives that error for one of the driver's, or None.
    """

    engine: Engine
    outage_seconds: float

    def reading(self) -> AbstractContextManager[Connection]: ...

    def writing(self) -> AbstractContextManager[Connection]: ...

    def prepare(self) -> None:
        """Called once the database is known to be ours, and so may be changed."""

    def hold(self, connection: Connection) -> None:
        """Sets a connection up for single reads."""

    def close(self) -> None: ...


class Database:
    def __init__(self, url: str | URL) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._backend = _backend_for(self.url)
        self.engine = self._backend.engine
        self._held = threading.local()
        self._held_connections: list[Connection] = []
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise
        self.wait_out_outages(OUTAGE_SECONDS)

    def wait_out_outages(self, seconds: float) -> None:
        """How long a statement waits for a lost server before it raises `Unavailable`."""
        self._backend.outage_seconds = seconds

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view of the data."""
        return self._backend.reading()

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction, committed when the block ends without an error. Keep it short."""
        return self._backend.writing()

    def held(self) -> Connection:
        """This thread's own connection for single reads, which spares a search the checkout."""
        connection: Connection | None = getattr(self._held, "connection", None)
        if connection is None:
            connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()
            self._backend.hold(connection)
            self._held.connection = connection
            self._held_connections.append(connection)
        return connection

    def close(self) -> None:
        while self._held_connections:
            self._held_connections.pop().close()
        self._held = threading.local()
        self._backend.close()

    def _migrate(self) -> None:
        with self.reading() as connection:
            is_current = migrations.is_current(connection)
        self._backend.prepare()
        if not is_current:
            from catalog.migrations.runner import upgrade

            with self.engine.connect() as connection:
                try:
                    upgrade(connection)
                finally:
                    connection.invalidate()


def parse_url(text: str | URL) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        # The text is not repeated, since it may hold a password.
        raise UserError(
            "That is not a database URL. Give one like mysql://USER:PASSWORD@HOST/DATABASE"
            " or sqlite:////path/to/file.db."
        ) from None
    if url.get_backend_name() not in ("sqlite", "mysql", "mariadb"):
        raise UserError(f"specseek runs on SQLite, MySQL and MariaDB, not on {url.drivername}.")
    if url.database in (None, "", ":memory:"):
        raise UserError(f"The database URL {url} names no database. End it with /NAME.")
    return url


def in_chunks(values: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    """`values` in pieces small enough for one `IN (...)`."""
    for start in range(0, len(values), size):
        yield values[start : start + size]


def _backend_for(url: URL) -> Backend:
    if url.get_backend_name() == "sqlite":
        from catalog.backends.sqlite import Sqlite

        return Sqlite(url)
    try:
        from catalog.backends.mysql import Mysql
    except ModuleNotFoundError as error:
        raise UserError(
            f"MySQL and MariaDB need {error.name}. Install it: pip install 'specseek[mysql]'"
        ) from error
    return Mysql(url)
