"""Brings a database up to the current format."""

from typing import TYPE_CHECKING

from sqlalchemy import inspect

from catalog.tables import metadata

if TYPE_CHECKING:
    from catalog.database import Database


def upgrade(database: "Database") -> None:
    with database.reading() as connection:
        if set(inspect(connection).get_table_names()) >= set(metadata.tables):
            return
    with database.writing() as connection:
        metadata.create_all(connection)
