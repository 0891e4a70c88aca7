import os
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import NullPool, create_engine

from catalog.database import Database
from catalog.home import Home
from catalog.tables import metadata

pytest_plugins = ["tests.services.fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's settings or data."""
    for name in [name for name in os.environ if name.startswith("SPECSEEK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SPECSEEK_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def mariadb(request):
    """TEST_MYSQL_URL, like mysql+pymysql://root@127.0.0.1:3306, names another server to use."""
    url = os.environ.get("TEST_MYSQL_URL")
    return SimpleNamespace(url=url) if url else request.getfixturevalue("mariadb")


@pytest.fixture(scope="session")
def migrated_mariadb(mariadb):
    """One database for many tests, since creating its tables takes longer than most of them."""
    name = f"test_{uuid.uuid4().hex}"
    server = create_engine(mariadb.url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        Database(f"{mariadb.url}/{name}").close()
        connection.exec_driver_sql(f"USE {name}")
        connection.exec_driver_sql("SET foreign_key_checks = 0")
        yield f"{mariadb.url}/{name}", connection
        connection.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture(params=["sqlite", "mariadb"])
def each_database(request, own_environment, monkeypatch):
    """Runs a test once on each kind of database, which `home` and `specseek` then use."""
    if request.param == "mariadb":
        url, connection = request.getfixturevalue("migrated_mariadb")
        for table in metadata.sorted_tables:
            connection.execute(table.delete())
        monkeypatch.setenv("SPECSEEK_DATABASE_URL", url)


@pytest.fixture
def home(own_environment, request):
    if "each_database" in request.fixturenames:
        request.getfixturevalue("each_database")
    with Home() as opened:
        yield opened


@pytest.fixture
def specseek(own_environment):
    """Runs the real command in the test's data folder."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "specseek", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
