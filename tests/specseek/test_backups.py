import signal
import zipfile

import pytest

from catalog import credentials, jobs, sites, tokens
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
def backup(each_database, home, tmp_path, monkeypatch):
    monkeypatch.delenv("SPECSEEK_DATABASE_URL", raising=False)  # other folders are on SQLite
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


def test_both_work_while_serving(each_database, home, specseek, background, wait_for, tmp_path):
    def found():
        return sorted(hit["name"] for hit in server.search("steel"))

    store(home, "Steel kettle")
    server = background("serve", "--port", 0, "--workers", 1)
    wait_for(lambda: found() == ["Steel kettle"])
    specseek("backup", tmp_path / "backup.zip")
    store(home, "Steel toaster")
    wait_for(lambda: found() == ["Steel kettle", "Steel toaster"])
    specseek("restore", tmp_path / "backup.zip")
    wait_for(lambda: found() == ["Steel kettle"])
    store(home, "Steel mug")
    wait_for(lambda: found() == ["Steel kettle", "Steel mug"])
    assert [hit["id"] for hit in server.search("mug")] == [3]
    assert server.end(signal.SIGTERM) == 0


def test_a_restore_revives_no_password_token_or_session(home, tmp_path):
    store(home, "Kettle")
    old = credentials.set_password(home)
    session, token = credentials.open_session(home), tokens.create_token(home, "erp", ["push"])
    back_up(home, tmp_path / "backup.zip")
    tokens.revoke_token(home, "erp")
    new = credentials.set_password(home)
    restore(home, tmp_path / "backup.zip")
    assert not any(
        [
            tokens.use_token(home, token),
            credentials.is_session(home.database.held(), session),
            credentials.is_password(home, old, 1),
        ]
    )
    assert credentials.is_password(home, new, 1)
