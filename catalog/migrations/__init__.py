"""Brings a database up to the current format. `python -m catalog.migrations` adds a migration."""

import pkgutil
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, inspect

from catalog.errors import UserError

FOLDER = Path(__file__).parent
VERSION_TABLE = "specseek_version"


@cache
def known_versions() -> list[str]:
    """Oldest first. They are read off the file names, since Alembic is slow to import."""
    modules = pkgutil.iter_modules([str(FOLDER / "versions")])
    return sorted(module.name.removeprefix("v").partition("_")[0] for module in modules)


def is_current(connection: Connection) -> bool:
    """Only reads. Refuses a database that migrating could damage."""
    tables = inspect(connection).get_table_names()
    if VERSION_TABLE not in tables:
        _refuse_strangers(tables)
        return False
    version = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if version is not None:
        check_version(version)
    return version == known_versions()[-1]


def check_version(version: str) -> None:
    if version not in (known := known_versions()):
        raise UserError(
            f"The database was written by a newer version of specseek: its format is {version},"
            f" and this version reads up to {known[-1]}. Upgrade specseek. Nothing was changed."
        )


def _refuse_strangers(tables: list[str]) -> None:
    from catalog.tables import metadata

    if clashes := sorted(metadata.tables.keys() & tables):
        raise UserError(
            f"The database has a table named {clashes[0]} that specseek did not create."
            " Give specseek an empty database. Nothing was changed."
        )
