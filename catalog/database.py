"""Connections and transactions."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from catalog.errors import UserError
from catalog.migrations import upgrade

T = TypeVar("T")

# Far longer than any write transaction of ours, so that writers queue instead of failing.
_SQLITE_BUSY_SECONDS = 120
_MOST_PARAMETERS = 900


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            self.url = make_url(url)
            self.is_sqlite = self.url.get_backend_name() == "sqlite"
            self.engine = create_engine(
                self.url,
                json_serializer=lambda value: msgspec.json.encode(value).decode(),
                json_deserializer=msgspec.json.decode,
                pool_pre_ping=not self.is_sqlite,
                connect_args={"timeout": _SQLITE_BUSY_SECONDS} if self.is_sqlite else {},
            )
        except ArgumentError as error:
            raise UserError(f"database_url is not a database URL: {error}") from error
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._held = threading.local()
        self._held_connections: list[Connection] = []
        upgrade(self)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view of the data."""
        with self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction, committed when the block ends without an error. Keep it short."""
        with self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def held(self) -> Connection:
        """This thread's own connection for single reads, which spares a search the checkout."""
        connection: Connection | None = getattr(self._held, "connection", None)
        if connection is None:
            connection = self.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()
            self._held.connection = connection
            self._held_connections.append(connection)
        return connection

    def close(self) -> None:
        while self._held_connections:
            self._held_connections.pop().close()
        self._held = threading.local()
        self.engine.dispose()


def in_chunks(values: Sequence[T], size: int = _MOST_PARAMETERS) -> Iterator[Sequence[T]]:
    """`values` in pieces small enough for one `IN (...)`."""
    for start in range(0, len(values), size):
        yield values[start : start + size]


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    for pragma in (
        "journal_mode = WAL",
        "synchronous = FULL",
        "foreign_keys = ON",
        "mmap_size = 4000000000",
        "journal_size_limit = 67108864",
    ):
        connection.execute(f"PRAGMA {pragma}")
