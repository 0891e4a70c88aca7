"""Copies of the whole database. A copy is a SQLite file, whatever the database is."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL

from catalog import credentials, jobs, pending, sites
from catalog.backends.sqlite import DatabaseDamaged, explained
from catalog.copying import overwrite
from catalog.database import Database, in_chunks
from catalog.errors import UserError
from catalog.ledger import read_counters
from catalog.tables.admin import admin_secrets, admin_sessions, api_tokens
from catalog.tables.products import counters
from catalog.upsert import upsert

_IDS_AT_ONCE = 50_000
_LAST_ID = "last_offer"


def write_copy(database: Database, file: Path) -> None:
    """One consistent moment, taken without holding writers up."""
    if database.is_sqlite:
        with database.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
        return
    with closing(_open(file)) as copy, copy.writing() as target, database.reading() as source:
        overwrite(source, target)


@contextmanager
def open_copy(file: Path) -> Iterator[Database]:
    """Checks a copy, and brings it up to the current format."""
    try:
        with closing(sqlite3.connect(file)) as raw:
            (verdict,) = raw.execute("PRAGMA quick_check(1)").fetchone()
            raw.execute("SELECT 1 FROM sites")
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict)
        copy = _open(file)
    except (sqlite3.DatabaseError, DatabaseDamaged) as error:
        raise UserError(f"The database in the backup is damaged: {error}") from error
    with closing(copy):
        yield copy


def replace_with(database: Database, copy: Database) -> None:
    """In one transaction, which readers and a crash see whole or not at all."""
    with copy.writing() as staged, database.reading() as live:
        for job in jobs.active(staged):
            jobs.finish(staged, job.id, "stopped", job.stats, "Under way when the backup was made.")
            jobs.resume_later(staged, job, 0)
        # A password that was changed, or a token that was revoked, must not come back to life.
        if sites.all_sites(live) and credentials.has_password(live):
            overwrite(live, staged, (admin_secrets, admin_sessions, api_tokens))
        # Products take their IDs from this counter, and an old link must never lead to a new one.
        last_id = max(read_counters(each).get(_LAST_ID, 0) for each in (live, staged))
        upsert(staged, counters, [{"name": _LAST_ID, "number": last_id}], update=["number"])
        # Every product of either state is pending, so that the index follows even after a crash.
        for ids in in_chunks(range(1, last_id + 1), _IDS_AT_ONCE):
            pending.add(staged, ids)
    if database.is_sqlite:
        with (
            closing(copy.engine.raw_connection()) as old,
            closing(database.engine.raw_connection()) as new,
            explained(database.url.database),
        ):
            old.backup(new.driver_connection)
        return
    with copy.reading() as source, database.writing() as target:
        overwrite(source, target)


def _open(file: Path) -> Database:
    return Database(URL.create("sqlite", database=str(file)))
