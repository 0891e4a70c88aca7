"""A limit on the size of files stands in for a full disk, since it needs no mount."""

import json
import resource
import secrets

import pytest

from catalog import sites
from catalog.errors import Unavailable
from catalog.products import product_count
from catalog.rows import Row
from catalog.store import store_rows


def room_for(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def feed(file, numbers):
    rows = ({"name": f"Kettle K{n}", "description": secrets.token_hex(1000)} for n in numbers)
    file.write_text("\n".join(map(json.dumps, rows)))
    return file


def test_a_database_that_cannot_grow_says_so(home):
    with pytest.raises(Unavailable, match="disk is full"), home.database.writing() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        rows = [Row(name=f"Kettle K{n}", description="x" * 2000) for n in range(50)]
        store_rows(home, connection, sites.source_named(connection, "feed").id, rows)
    assert sites.all_sites(home.database.held()) == []


def test_each_command_says_so_and_leaves_the_last_good_state(home, specseek, tmp_path):
    specseek("import", feed(tmp_path / "first", range(100)), "--source", "shop")
    second = feed(tmp_path / "second", range(100, 300))
    specseek("backup", tmp_path / "backup.zip")
    specseek("export", "-o", tmp_path / "export.jsonl")
    good = {name: (tmp_path / name).read_bytes() for name in ("backup.zip", "export.jsonl")}
    for arguments in (
        ("import", second, "--source", "shop"),
        ("reindex",),
        ("backup", tmp_path / "backup.zip"),
        ("export", "-o", tmp_path / "export.jsonl"),
    ):
        said = specseek(*arguments, status=1, **room_for(40_000)).stderr
        assert "disk may be full" in said or "File too large" in said, said
    assert {name: (tmp_path / name).read_bytes() for name in good} == good
    assert product_count(home.database.held()) == 100
    assert json.loads(specseek("search", "kettle", "--json", "--no-fold").stdout)["total"] == 100
