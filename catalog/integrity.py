"""Looks for damage in the database's own files."""

from catalog.database import Database


def damage_in(database: Database) -> str | None:
    """The first fault, if any. A MySQL server checks its pages itself, as it reads them."""
    if not database.is_sqlite:
        return None
    verdict = str(database.held().exec_driver_sql("PRAGMA quick_check(1)").scalar())
    return None if verdict == "ok" else verdict
