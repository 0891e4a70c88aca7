"""A MySQL connection that retries its transaction after a deadlock or a dropped connection.

The caller's block of Python cannot be run again, so its statements are. If each gives the answer
that it gave before, then all that the caller has concluded still holds, and it goes on unaware.
If one does not, the transaction fails whole.
"""

import re
import secrets
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pymysql
from pymysql.constants import CR, ER
from pymysql.cursors import Cursor

from catalog import clock

_CLOSED, _KILLED, _IDLE_TOO_LONG = 0, 1927, 4031
PASSING = {
    *(ER.LOCK_DEADLOCK, ER.SERVER_SHUTDOWN, ER.CON_COUNT_ERROR, ER.QUERY_INTERRUPTED),
    *(CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST),
    *(_CLOSED, _KILLED, _IDLE_TOO_LONG),
}
# A longer transaction is not retried, so that memory stays flat.
_MOST_REMEMBERED_BYTES = 32 * 2**20
_BYTES_PER_STEP = 200
_LONGEST_PAUSE_SECONDS = 2
# These are made even by a caller with no patience, since an idle connection may have been dropped.
_LEAST_RETRIES = 2
_WRITE_WITH_ROWS = re.compile(rb"\s*(INSERT|REPLACE|UPDATE|DELETE)", re.IGNORECASE)  # RETURNING


def code_of(error: pymysql.Error) -> int:
    return error.args[0] if error.args and isinstance(error.args[0], int) else -1


class _Step(NamedTuple):
    sql: str | bytes
    answer: object
    new_id: int = 0


class ReplayingConnection(pymysql.Connection):
    _steps: list[_Step] | None  # None when the transaction cannot be replayed

    def __init__(
        self, session: Sequence[str], outage_seconds: Callable[[], float], **options: Any
    ) -> None:
        self._session = session
        self._outage_seconds = outage_seconds
        self._identity = secrets.randbits(63)
        self._commits = 0
        self._forget()
        super().__init__(**options, defer_connect=True)
        self._retrying(lambda: None)

    def cursor(self, cursor: Any = None) -> Any:
        if cursor is None:
            return _RecordingCursor(self)
        self._retrying(self.ping)
        if not self.autocommit_mode:
            self._steps = None  # streamed rows are not kept, so they cannot be compared
        return cursor(self)

    def autocommit(self, value: bool) -> None:
        self._retrying(partial(super().autocommit, value))

    def commit(self) -> None:
        if not self._has_written:
            self.rollback()
            return
        # When the reply to COMMIT is lost, only this receipt can tell whether it happened.
        self._commits += 1
        with self.cursor() as cursor:
            receipt = (self._identity, self._commits, clock.now())
            cursor.execute("REPLACE INTO receipts VALUES (%s, %s, %s)", receipt)
        self._retrying(self._commit_pruning, unless=self._has_committed)
        self._forget()

    def rollback(self) -> None:
        self._forget()
        try:
            super().rollback()
        except pymysql.Error:
            self._force_close()  # which rolls back too

    def run(self, cursor: Cursor, sql: str | bytes) -> None:
        try:
            self._retrying(partial(Cursor.execute, cursor, sql))
        except pymysql.Error as error:
            if code_of(error) not in PASSING:
                self._remember(_Step(sql, code_of(error)))
            raise
        text = sql.encode() if isinstance(sql, str) else sql
        is_write = cursor.description is None or bool(_WRITE_WITH_ROWS.match(text))
        self._has_written |= is_write and cursor.rowcount > 0
        # An upsert's ID may be that of a row that was there, and so cannot be asked for again.
        is_upsert = cursor.lastrowid and b"ON DUPLICATE KEY" in text
        if self._steps is not None and not self.autocommit_mode:
            self._remember(_Step(sql, _answer(cursor), 0 if is_upsert else cursor.lastrowid or 0))

    def _retrying(self, action: Callable[[], object], unless: Callable[[], bool] = bool) -> None:
        """Does `action`, first bringing the transaction back if it was lost."""
        deadline = None
        failures = 0
        while True:
            try:
                if not self.open:
                    self._reconnect()
                    if unless():
                        return
                    self._replay()
                action()
                return
            except pymysql.Error as error:
                if code_of(error) not in PASSING:
                    raise
                self._force_close()
                deadline = deadline or time.monotonic() + self._outage_seconds()
                is_late = failures >= _LEAST_RETRIES and time.monotonic() > deadline
                if is_late or self._steps is None:
                    raise
            time.sleep(min(0.01 * (2**failures - 1), _LONGEST_PAUSE_SECONDS))
            failures = min(failures + 1, 10)

    def _reconnect(self) -> None:
        if self._steps is None:
            raise pymysql.OperationalError(CR.CR_SERVER_LOST, "The transaction was cut off")
        self.connect()
        for sql in self._session:
            Cursor(self).execute(sql)

    def _replay(self) -> None:
        for step in self._steps or ():
            cursor = Cursor(self)
            try:
                if step.new_id:
                    cursor.execute(f"SET insert_id = {step.new_id}")
                cursor.execute(step.sql)
                answer = _answer(cursor)
            except pymysql.Error as error:
                if code_of(error) in PASSING:
                    raise
                answer = code_of(error)
            if answer != step.answer:
                self._steps = None
                raise pymysql.OperationalError(
                    CR.CR_SERVER_LOST,
                    "A transaction was cut off, and its rows changed before it could be retried",
                )

    def _commit_pruning(self) -> None:
        if self._commits == 1:
            old = clock.now() - clock.DAY
            Cursor(self).execute("DELETE FROM receipts WHERE written_at < %s", (old,))
        super().commit()

    def _has_committed(self) -> bool:
        cursor = Cursor(self)
        # FOR UPDATE waits for the old session, which the server may still be ending.
        cursor.execute(
            "SELECT number FROM receipts WHERE writer = %s FOR UPDATE", (self._identity,)
        )
        receipt = cursor.fetchone()
        super().rollback()
        return bool(receipt == (self._commits,))

    def _remember(self, step: _Step) -> None:
        if self._steps is None or self.autocommit_mode:
            return
        self._steps.append(step)
        self._remembered_bytes += len(step.sql) + _BYTES_PER_STEP
        if self._remembered_bytes > _MOST_REMEMBERED_BYTES:
            self._steps = None

    def _forget(self) -> None:
        self._steps = []
        self._remembered_bytes = 0
        self._has_written = False


class _RecordingCursor(Cursor):
    def execute(self, query: Any, args: Any = None) -> int:
        self.connection.run(self, self.mogrify(query, args))
        return int(self.rowcount)


def _answer(cursor: Cursor) -> object:
    rows = tuple(cursor.fetchall())
    cursor.rownumber = 0
    return cursor.rowcount, hash(rows)
