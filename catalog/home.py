"""A data folder, opened: its settings, database and verticals."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from catalog.errors import UserError
from catalog.settings import default_home, load_settings

if TYPE_CHECKING:
    from catalog.database import Database
    from catalog.titles import TitleReader
    from catalog.verticals import Verticals


class Home:
    """Each part loads on first use, so that a command pays only for what it needs."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = (path or default_home()).resolve()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot use {self.path} for data: {error.strerror}") from error
        self.settings = load_settings(self.path)

    @cached_property
    def database(self) -> "Database":
        from sqlalchemy import URL

        from catalog.database import Database

        file = URL.create("sqlite", database=str(self.path / "specseek.db"))
        return Database(self.settings.database_url or file)

    @cached_property
    def verticals(self) -> "Verticals":
        from catalog.verticals import load_verticals

        return load_verticals(self.path / "verticals")

    @cached_property
    def titles(self) -> "TitleReader":
        from catalog.titles import TitleReader

        return TitleReader(self.verticals)

    def close(self) -> None:
        if "database" in self.__dict__:
            self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
