from contextlib import closing
from decimal import Decimal

import pytest
from sqlalchemy import update

from catalog import copying, products, sites
from catalog.database import Database
from catalog.home import Home
from catalog.rows import Row
from catalog.store import store_rows
from catalog.tables.products import offers


def store(home, source, *names, price="19.99"):
    rows = [Row(name=name, sku=name, price=Decimal(price), description="长😀") for name in names]
    with home.database.writing() as connection:
        store_rows(home, connection, sites.source_named(connection, source).id, rows)


def details(home):
    return list(products.all_details(home, home.database.held()))


@pytest.fixture
def source(tmp_path, monkeypatch):
    """On SQLite, since it is opened before `home` chooses a database."""
    monkeypatch.setattr(copying, "_ROWS_AT_ONCE", 2)
    with Home(tmp_path / "source") as opened:
        store(opened, "商店", "Kettle", "kettle", "华为 Mate 70", "Cup", "Mug")
        with opened.database.writing() as connection:
            connection.execute(offers.update().values(rating=0.123456789012345))
        yield opened


def catch_up(source, target, progress=lambda _: None):
    with source.database.reading() as snapshot:
        written = copying.catch_up(snapshot, target.database, progress)
        with target.database.reading() as there:
            assert copying.first_difference(snapshot, there, lambda _: None) is None
    return written


def test_a_copy_is_of_one_moment_and_catches_up_with_few_writes(source, home):
    before, late = details(source), iter(["Toaster"])
    first = catch_up(source, home, lambda _: [store(source, "late", name) for name in late])
    assert details(home) == before != details(source)
    store(source, "商店", "Cup", price="5")
    assert 0 < catch_up(source, home) < first
    assert details(home) == details(source)
    assert catch_up(source, home) == 0


def test_another_catalogue_is_replaced_and_the_copy_takes_new_rows(source, home):
    store(home, "other", "A")
    store(home, "another", *"BCDEFGH")
    catch_up(source, home)
    assert details(home) == details(source)
    store(home, "new", "Toaster")
    assert details(home)[-1].card.id == 6


def test_verification_sees_one_changed_letter(source, home):
    catch_up(source, home)
    with home.database.writing() as connection:
        connection.execute(update(offers).where(offers.c.id == 4).values(name="cup"))
    with source.database.reading() as ours, home.database.reading() as theirs:
        assert "offers with id 4" in copying.first_difference(ours, theirs, lambda _: None)


def test_the_command_never_overwrites_unasked(source, mariadb_url, specseek):
    def copy_to(*arguments, **options):
        return specseek("copy-to", "--home", source.path, *arguments, **options).stderr

    assert "verified" in copy_to(mariadb_url)
    assert "--replace" in copy_to(mariadb_url, status=1)
    assert "Wrote 0 rows" in copy_to(mariadb_url, "--replace")
    assert "in use" in copy_to(source.database.url, "--replace", status=1)
    with closing(Database(mariadb_url)) as copy:
        assert products.product_count(copy.held()) == len(details(source))
