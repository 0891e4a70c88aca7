"""Backups: a ZIP archive of the database, the settings and the operator's verticals."""

import re
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from catalog import sites
from catalog.backends.sqlite import DatabaseDamaged
from catalog.backups import open_copy, replace_with, write_copy
from catalog.errors import UserError
from catalog.home import Home
from catalog.site_changes import halt, resume
from catalog.structured import parse_toml
from indexer.engines import open_engine
from specseek.output import replacing

_DATABASE = "specseek.db"
_SETTINGS = "specseek.toml"
_VERTICAL = re.compile(r"verticals/[^/\\]+\.toml")


def dated_name(stem: str) -> str:
    return f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}.zip"


def back_up(home: Home, file: Path) -> None:
    if file.is_file() and file.stat().st_size and not _is_backup(file):
        raise UserError(f"{file} exists and is no backup. Give another name.")
    # Private, because it holds the admin's credentials.
    with replacing(file, mode=0o600) as stream, TemporaryDirectory(dir=home.path) as scratch:
        write_copy(home.database, Path(scratch, _DATABASE))
        with zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(Path(scratch, _DATABASE), _DATABASE)
            for own in (*home.path.glob(_SETTINGS), *home.path.glob("verticals/*.toml")):
                archive.write(own, own.relative_to(home.path))


def _is_backup(file: Path) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return _DATABASE in archive.namelist()


def restore(home: Home, file: Path) -> list[str]:
    """Returns what the operator should know. The caller brings the index up to date."""
    with TemporaryDirectory(dir=home.path) as scratch:
        own_files = _unpack(file, Path(scratch))
        with open_copy(Path(scratch, _DATABASE)) as copy:
            notes = _keep_present_state(home)
            with _crawls_halted(home), open_engine(home).writer_lock():
                replace_with(home.database, copy)
    return notes + _put_back(home, own_files)


def _unpack(file: Path, scratch: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extract(_DATABASE, scratch)
            names = [n for n in archive.namelist() if n == _SETTINGS or _VERTICAL.fullmatch(n)]
            return {name: archive.read(name) for name in names}
    except (zipfile.BadZipFile, KeyError, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"{file} is not a specseek backup, or is damaged. Nothing changed."
        ) from error


def _keep_present_state(home: Home) -> list[str]:
    kept = home.path / dated_name("before-restore")
    try:
        with home.database.reading() as connection:
            if not sites.all_sites(connection):
                return []
        back_up(home, kept)
    except DatabaseDamaged:
        if home.settings.database_url:
            raise
        home.close()
        vars(home).pop("database", None)
        kept = kept.with_suffix("")
        kept.mkdir()
        for part in home.path.glob(f"{_DATABASE}*"):
            shutil.move(part, kept)
        return [f"The damaged database is in {kept}. Restart any server that is running."]
    return [f"What was here before is in {kept}."]


@contextmanager
def _crawls_halted(home: Home) -> Iterator[None]:
    """A crawl must not write pages of the old state into the restored one, which unpauses."""
    crawled = [site for site in sites.all_sites(home.database.held()) if site.url]
    try:
        for site in crawled:
            halt(home, site)
        yield
    except BaseException:
        for site in crawled:
            if not site.paused:
                resume(home, site)
        raise


def _put_back(home: Home, own_files: dict[str, bytes]) -> list[str]:
    notes = []
    for name, content in own_files.items():
        file = home.path / name
        if file.exists() and file.read_bytes() == content:
            continue
        if name == _SETTINGS and (file.exists() or _names_servers(content)):
            file = file.with_suffix(".toml.restored")
            notes.append(f"The settings were not changed. Those of the backup are in {file}.")
        file.parent.mkdir(exist_ok=True)
        with replacing(file) as stream:
            stream.write(content)
    return notes


def _names_servers(settings: bytes) -> bool:
    """Such settings would point this folder at the database or index of another."""
    keys = parse_toml(settings.decode("utf-8-sig", "replace"), _SETTINGS)
    return not keys.keys().isdisjoint(("database_url", "opensearch", "scrapyd"))
