import zipfile

import pytest

from catalog import jobs, sites
from catalog.backups import copy_tables
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import all_details
from catalog.rows import Row
from catalog.store import store_rows
from specseek.backups import back_up, restore


def store(home, name):
    with home.database.writing() as connection:
        store_rows(home, connection, sites.source_named(connection, "feed").id, [Row(name=name)])


def names(home):
    return [detail.card.name for detail in all_details(home, home.database.held())]


@pytest.fixture
def backup(home, tmp_path):
    store(home, "Kettle")
    (home.path / "specseek.toml").write_text("stale_days = 3")
    (home.path / "verticals").mkdir()
    (home.path / "verticals" / "mine.toml").write_text("# mine")
    with home.database.writing() as connection:
        jobs.start_now(connection, "reindex", None, {})
    back_up(home, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_new_folder_gets_everything_but_running_jobs(backup, tmp_path):
    assert backup.stat().st_mode & 0o077 == 0
    with Home(tmp_path / "new") as new:
        assert restore(new, backup) == []
        assert jobs.active(new.database.held()) == []
        assert (new.path / "verticals" / "mine.toml").read_text() == "# mine"
        assert (new.path / "specseek.toml").read_text() == "stale_days = 3"


def test_a_restore_can_be_undone_and_leaves_the_settings(home, backup):
    store(home, "Toaster")
    (home.path / "specseek.toml").write_text("stale_days = 4")
    restore(home, backup)
    assert names(home) == ["Kettle"]
    assert (home.path / "specseek.toml").read_text() == "stale_days = 4"
    restore(home, next(home.path.glob("before-restore-*.zip")))
    assert names(home) == ["Kettle", "Toaster"]


def test_a_damaged_database_can_be_restored_over(backup, tmp_path):
    with Home(tmp_path / "broken") as broken:
        (broken.path / "specseek.db").write_bytes(b"rubbish" * 1000)
        assert "damaged database" in restore(broken, backup)[0]
        assert [site.name for site in sites.all_sites(broken.database.held())] == ["feed"]


@pytest.mark.parametrize(
    "database", [None, b"", b"rubbish" * 1000], ids=["cut", "empty", "rubbish"]
)
def test_a_damaged_backup_changes_nothing(home, backup, database):
    backup.write_bytes(backup.read_bytes()[:200])
    if database is not None:
        with zipfile.ZipFile(backup, "w") as archive:
            archive.writestr("specseek.db", database)
    with pytest.raises(UserError, match="damaged"):
        restore(home, backup)
    assert names(home) == ["Kettle"]


def test_tables_are_copied_between_databases(home, tmp_path):
    store(home, "Kettle")
    with Home(tmp_path / "other") as other:
        store(other, "Toaster")
        with home.database.reading() as source, other.database.writing() as target:
            copy_tables(source, target)
        assert names(other) == ["Kettle"]
