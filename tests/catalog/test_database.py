import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select, update

from catalog import sites
from catalog.database import Database
from catalog.errors import UserError
from catalog.tables.products import counters


def number(connection):
    return connection.scalar(select(counters.c.number).where(counters.c.name == "test"))


@pytest.fixture
def database(home):
    with home.database.writing() as connection:
        connection.execute(insert(counters).values(name="test", number=0))
    return home.database


def count_up(database):
    with database.writing() as connection:
        connection.execute(update(counters).values(number=number(connection) + 1))


def test_writers_take_turns(database):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count_up, [database] * 60))
    assert number(database.held()) == 60


def test_a_reader_keeps_its_view_and_a_held_connection_does_not(database):
    with database.reading() as view:
        assert (number(view), number(database.held())) == (0, 0)
        count_up(database)
        assert (number(view), number(database.held())) == (0, 1)


def test_an_error_undoes_the_transaction(database):
    with pytest.raises(ZeroDivisionError), database.writing() as connection:
        connection.execute(update(counters).values(number=5))
        raise ZeroDivisionError
    assert number(database.held()) == 0


def test_emoji_case_long_text_and_prices_survive(shelf):
    text = "长长的中文😀" * 8000
    rows = [
        {"name": "Kettle 😀", "url": "http://shop.example/A", "price": 19.99, "description": text},
        {"name": "Kettle 😁", "url": "http://shop.example/a", "price": 99999999.99},
    ]
    shelf.put(*rows)
    assert shelf.put(*rows).unchanged == 2
    offers = [offer for card in shelf.cards() for offer in shelf.detail(card.id).offers]
    assert [(offer.name, offer.url, offer.price) for offer in offers] == [
        (row["name"], row["url"], row["price"]) for row in rows
    ]
    assert len(offers[0].description.encode()) > 2**16 / 2
    assert text.startswith(offers[0].description.rstrip("…"))
    assert len({shelf.site(name) for name in ("Shop", "shop", "shöp", "😀", "😁")}) == 5
    assert shelf.read(sites.site_named, "😁").name == "😁"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("user:secret@host", "not a database URL"),
        ("mysql://user:secret@127.0.0.1:port/shop", "not a database URL"),
        ("postgresql://user:secret@127.0.0.1/shop", "not on postgresql"),
        ("mysql://user:secret@127.0.0.1", "names no database"),
        ("sqlite://", "names no database"),
        ("sqlite:///{}/absent/shop.db", "cannot be opened"),
        ("sqlite:///{}/notes.txt", "is damaged"),
    ],
)
def test_a_bad_url_names_its_cause_and_no_password(url, cause, tmp_path):
    (tmp_path / "notes.txt").write_text("notes " * 100)
    with pytest.raises(UserError, match=cause) as caught:
        Database(url.format(tmp_path))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "variable", "value", "extra"),
    [
        ("pymysql", "SPECSEEK_DATABASE_URL", "mysql://127.0.0.1/shop", "specseek[mysql]"),
        ("requests", "SPECSEEK_SCRAPYD_URLS", "http://127.0.0.1", "specseek[scrapyd]"),
    ],
)
def test_a_missing_driver_names_its_extra(specseek, monkeypatch, module, variable, value, extra):
    specseek("add", "shop.example")
    monkeypatch.setenv(variable, value)
    without = f"import sys; sys.modules[{module!r}] = None; from specseek.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "crawl"], capture_output=True, text=True)
    assert done.returncode == 1
    assert extra in done.stderr and "Traceback" not in done.stderr
