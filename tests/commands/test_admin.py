import json

import pytest
from click.testing import CliRunner

from catalog import clock, credentials, query_log
from catalog.query_log import Search
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import store_rows
from catalog.tokens import use_token
from specseek.cli import main
from specseek.indexing import make_searchable


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def stocked(home):
    with home.database.writing() as connection:
        rows = [Row(name="Kettle"), Row(name="Toaster")]
        store_rows(home, connection, source_named(connection, "feed").id, rows)
    make_searchable(home)
    return home


def test_password(home):
    session = credentials.open_session(home)
    assert credentials.is_password(home, run("password").stdout.strip(), 1)
    assert not credentials.is_session(home.database.held(), session)
    assert "12 to" in run("password", "--choose", input="short\n", status=1).stderr
    run("password", "--choose", input="a phrase of my own\n")
    assert credentials.is_password(home, "a phrase of my own", 1)


def test_tokens(home):
    secret = run("token", "add", "erp").stdout.strip()
    assert use_token(home, secret).scopes == ["push"]
    assert "erp" in (listed := run("token", "list").stdout) and secret not in listed
    assert "scopes push" in run("token", "add", "x", "--scope", "all", status=1).stderr
    run("token", "revoke", "erp")
    assert use_token(home, secret) is None


def test_curation(stocked):
    rule = run("curate", "synonym", "boiler => kettle").stdout.strip()
    assert "Kettle" in run("search", "boiler").stdout
    run("curate", "remove", rule)
    run("curate", "pin", "boiler", 2)
    run("curate", "word", "折叠屏")
    assert "Toaster" in (found := run("search", "boiler").stdout) and "Kettle" not in found
    run("curate", "block", "site", "feed")
    assert "0 found" in run("search", "kettle").stdout
    assert len(run("curate", "list").stdout.splitlines()) == 4
    assert "no product" in run("curate", "demote", "product", 9, status=1).stderr


def test_report(home):
    query_log.record(home, [Search(clock.now(), "boiler\x1b[2J", 1, 0, 900, True)], [])
    assert "NO RESULTS" in (text := run("report").stdout) and "\x1b" not in text
    assert json.loads(run("report", "--json").stdout)["without_results"] == 1


def test_doctor_passes_a_sound_folder_and_notices_a_mistyped_variable(stocked, monkeypatch):
    assert "all 2 products" in run("doctor").stdout
    monkeypatch.setenv("SPECSEEK_DATABSE_URL", "x")
    assert "Did you mean SPECSEEK_DATABASE_URL?" in run("doctor", status=1).stdout


@pytest.mark.parametrize("part", ["settings", "database", "index", "disk"])
def test_doctor_finds_each_fault(stocked, monkeypatch, part):
    stocked.close()
    files = {"settings": "specseek.toml", "database": "specseek.db"}
    for file in [stocked.path / files[part]] if part in files else []:
        file.write_text("not what it should be " * 50)
    for file in stocked.path.glob("index/**/*") if part == "index" else ():
        if file.is_file():
            file.write_bytes(b"")
    if part == "disk":
        monkeypatch.setattr("specseek.doctor.LEAST_FREE_BYTES", 2**70)
    assert f"error    {part}" in run("doctor", status=1).stdout
