import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, NullPool, create_engine, event, inspect

from catalog import jobs, migrations, products, sites
from catalog.database import Database
from catalog.errors import UserError
from catalog.home import Home
from catalog.migrations import VERSION_TABLE, known_versions, runner
from catalog.schema import ddl
from catalog.tables import metadata

KEPT = Path(__file__).with_name("kept")
OPEN = "import sys; from catalog.database import Database; Database(sys.argv[1]).close()"


@pytest.fixture(params=["sqlite", "mariadb"])
def url(request, tmp_path):
    """Of an empty database."""
    is_file = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/empty.db" if is_file else request.getfixturevalue("mariadb_url")


def drift(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        return compare_metadata(context, metadata)


def past_specseek(url, sql=None):
    """Runs a statement as another program would. Returns the tables' names."""
    with create_engine(url, poolclass=NullPool).begin() as connection:
        if sql:
            connection.exec_driver_sql(sql)
        return inspect(connection).get_table_names()


def test_the_migrations_give_the_models(home):
    assert drift(home.database) == [], "draft one: python -m catalog.migrations MESSAGE"


def test_schema_sql_is_that_of_the_models():
    saved = Path(__file__).parents[2].joinpath("schema.sql").read_text()
    assert saved == ddl("sqlite") + "\n", "run: specseek schema > schema.sql"


@pytest.mark.parametrize("dialect", ["mysql", "mariadb"])
def test_mysql_gets_no_type_that_would_lose_data(specseek, dialect):
    printed = specseek("schema", "--dialect", dialect).stdout
    assert printed.count("utf8mb4_bin") == len(metadata.tables)
    words = set(printed.replace(",", " ").split())
    assert not words & {"FLOAT", "NUMERIC", "TEXT", "BLOB", "DATETIME"}


def test_a_current_database_is_opened_without_alembic(url):
    probe = [sys.executable, "-c", f"{OPEN}; print('alembic' in sys.modules)", url]
    assert [subprocess.check_output(probe).strip() for _ in range(2)] == [b"True", b"False"]


def test_first_starts_may_come_at_once(url):
    waiting = f"import sys, catalog.migrations.runner; print(flush=True); sys.stdin.read(); {OPEN}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    rivals = [subprocess.Popen([sys.executable, "-c", waiting, url], **pipes) for _ in range(3)]
    for rival in rivals:
        rival.stdout.readline()
    for rival in rivals:
        rival.stdin.close()
    for rival in rivals:
        with rival:
            assert rival.wait() == 0
    with closing(Database(url)) as database:
        assert drift(database) == []


def test_a_migration_that_is_cut_off_is_finished_by_a_later_start(url):
    class CutOff(BaseException):
        pass

    def cut_off(_connection, _cursor, statement, *_):
        created.extend([statement] * statement.lstrip().startswith(("CREATE", "INSERT")))
        if len(created) > most:
            raise CutOff

    event.listen(Engine, "before_cursor_execute", cut_off)
    cuts, database = 0, None
    try:
        while database is None:
            created, most = [], 1 + 7 * cuts
            with suppress(CutOff):
                database = Database(url)
            cuts += 1
    finally:
        event.remove(Engine, "before_cursor_execute", cut_off)
    with closing(database):
        assert cuts > 5
        assert drift(database) == []


def test_a_database_from_a_newer_version_is_refused(url):
    Database(url).close()
    tables = past_specseek(url, f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(UserError, match="newer version of specseek"):
        Database(url)
    assert past_specseek(url) == tables


def test_a_refused_file_keeps_every_byte(tmp_path, specseek):
    file = tmp_path / "home" / "specseek.db"
    specseek("sites")
    past_specseek(f"sqlite:///{file}", f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    past_specseek(f"sqlite:///{file}", "PRAGMA journal_mode = DELETE")
    before = file.read_bytes()
    assert "Upgrade specseek" in specseek("add", "shop.example", status=1).stderr
    assert file.read_bytes() == before


def test_another_programs_tables_are_left_alone(url):
    past_specseek(url, "CREATE TABLE products (title TEXT)")
    with pytest.raises(UserError, match="products that specseek did not create"):
        Database(url)
    assert past_specseek(url) == ["products"]


def test_each_format_has_a_kept_database():
    assert sorted(file.stem for file in KEPT.glob("*.sql")) == known_versions()


def unpack(file, folder):
    with closing(sqlite3.connect(folder / "specseek.db")) as raw:
        raw.executescript(file.read_text("utf-8"))


@pytest.mark.parametrize("file", sorted(KEPT.glob("*.sql")), ids=lambda file: file.stem)
def test_a_kept_database_is_migrated_with_its_data(file, tmp_path):
    unpack(file, tmp_path)
    with Home(tmp_path) as home:
        assert drift(home.database) == []
        connection = home.database.held()
        phone = next(iter(products.all_details(home, connection)))
        assert phone.card.name == "华为 Mate 70 12GB+512GB 😀"
        histories = {o.source: [point.price for point in o.history] for o in phone.offers}
        assert histories == {"shop": [5999, 5499.5], "商店": [5599]}
        assert sites.site_named(connection, "shop").schedule == "6h"
        assert jobs.recent(connection)[0].stats == {"pages": 2}


LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    with op.batch_alter_table("sites", recreate="always") as batch:
        batch.add_column(sa.Column("note", sa.Text))
"""


def test_a_later_migration_may_rebuild_a_table_that_others_refer_to(tmp_path, monkeypatch):
    latest = known_versions()[-1]
    unpack(KEPT / f"{latest}.sql", tmp_path)
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (folder / "versions" / "v9000_later.py").write_text(LATER_MIGRATION.format(latest))
    monkeypatch.setattr(runner, "FOLDER", folder)
    monkeypatch.setattr(migrations, "known_versions", lambda: [latest, "9000"])
    with Home(tmp_path) as home:
        connection = home.database.held()
        assert connection.exec_driver_sql("SELECT note FROM sites").all() == [(None,), (None,)]
        assert len(jobs.recent(connection)) == 1
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
