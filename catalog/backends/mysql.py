"""MySQL and MariaDB, with the guarantees that the rest of the code has from SQLite.

Writers queue on one row, so what a transaction has read stays true until it commits, and two of
ours cannot deadlock. Matching may touch any product, so finer locks would gain little.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import ER
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from catalog.backends.replay import PASSING, ReplayingConnection, code_of
from catalog.database import ENGINE_OPTIONS, TURN_WAIT_SECONDS
from catalog.errors import Unavailable, UserError
from catalog.migrations import VERSION_TABLE, check_version

_SESSION = (
    "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', default_storage_engine = InnoDB,"
    f" innodb_lock_wait_timeout = {TURN_WAIT_SECONDS}, net_write_timeout = 3600"
)
_READER = (_SESSION, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
# The server hangs up on a writer whose machine has died before those behind it give up.
_WRITER = (
    f"{_SESSION}, wait_timeout = {TURN_WAIT_SECONDS - 20}",
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
)
_FULL = "Its disk is full. What was saved before is intact."
_ADVICE = {
    ER.BAD_DB_ERROR: "Create it first, with CREATE DATABASE.",
    ER.ACCESS_DENIED_ERROR: "Check the user and the password in the URL.",
    ER.DBACCESS_DENIED_ERROR: "Create the database, and grant the user all privileges on it.",
    ER.TABLEACCESS_DENIED_ERROR: "Grant the user all privileges on the database.",
    ER.DISK_FULL: _FULL,
    ER.RECORD_FILE_FULL: _FULL,
    ER.GET_ERRNO: "Its disk may be full or failing.",
    ER.ERROR_ON_WRITE: "Its disk may be full or failing.",
    ER.ERROR_DURING_COMMIT: "Its disk may be full or failing.",
    ER.LOCK_WAIT_TIMEOUT: f"Another writer has kept it for {TURN_WAIT_SECONDS} s.",
    ER.NET_PACKET_TOO_LARGE: "Raise the server's max_allowed_packet to 64M.",
    ER.OPTION_PREVENTS_STATEMENT: "Point database_url at the server that takes writes.",
} | dict.fromkeys(PASSING, "Check that the server is up and can be reached.")


class Mysql:
    def __init__(self, url: URL) -> None:
        self._url = url
        self.outage_seconds = 0.0
        self.engine = self._engine(_READER)
        self._writers = self._engine(_WRITER)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._writers.begin() as connection:
            turn = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE} FOR UPDATE")
            check_version(turn.scalar_one())  # another machine may have been upgraded
            yield connection

    def prepare(self) -> None:
        """Everything is set for each session."""

    def hold(self, connection: Connection) -> None:
        """The server keeps the cache."""

    def close(self) -> None:
        self.engine.dispose()
        self._writers.dispose()

    def _engine(self, session: tuple[str, ...]) -> Engine:
        # The `mysql` dialect recognises MariaDB, while the `mariadb` one refuses MySQL.
        url = self._url.set(drivername="mysql+pymysql").update_query_dict({"charset": "utf8mb4"})
        engine = create_engine(url, max_overflow=-1, **ENGINE_OPTIONS)
        engine.update_execution_options(explain=self._explanation)

        def connect(_dialect: object, _record: object, _args: object, options: Any) -> Any:
            try:
                return ReplayingConnection(session, lambda: self.outage_seconds, **options)
            except (TypeError, OSError, RuntimeError) as error:
                raise UserError(f"Cannot connect with the options of {url}: {error}") from error

        event.listen(engine, "do_connect", connect)
        event.listen(engine, "handle_error", self._explain)
        return engine

    def _explain(self, context: ExceptionContext) -> Exception | None:
        error = context.original_exception
        if not isinstance(error, pymysql.Error):
            return None
        context.is_disconnect = False  # our connections reconnect by themselves
        return self._explanation(error)

    def _explanation(self, error: pymysql.Error) -> Exception | None:
        if advice := _ADVICE.get(code_of(error)):
            cause = str(error.args[-1]).rstrip(".") or "The connection was lost"
            return Unavailable(f"Cannot use the database {self._url}: {cause}. {advice}")
        return None
