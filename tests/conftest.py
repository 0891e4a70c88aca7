import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from catalog.home import Home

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


@pytest.fixture
def home(own_environment):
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
