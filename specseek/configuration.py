"""Notices edits to the settings and verticals, which running parts then load again."""

from contextlib import suppress
from pathlib import Path

from catalog.errors import UserError
from catalog.home import Home


class ConfigurationWatch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen = self._stamps()

    def has_changed(self) -> bool:
        """True once for each edit. Raises `UserError` once for an edit with a mistake in it."""
        before, self._seen = self._seen, self._stamps()
        if before == self._seen:
            return False
        with Home(self._folder) as home:
            return bool(home.verticals.all)

    def has_changed_validly(self) -> bool:
        with suppress(UserError):
            return self.has_changed()
        return False

    def _stamps(self) -> dict[Path, int]:
        stamps = {}
        for file in (self._folder / "specseek.toml", *self._folder.glob("verticals/*.toml")):
            with suppress(FileNotFoundError):
                stamps[file] = file.stat().st_mtime_ns
        return stamps
