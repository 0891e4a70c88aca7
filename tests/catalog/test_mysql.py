"""Deadlocks, dropped connections and refusals, against a real server."""

import select as polling
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from sqlalchemy import NullPool, create_engine, insert, make_url, select, update
from sqlalchemy.exc import IntegrityError

from catalog import jobs, sites
from catalog.backends import replay
from catalog.database import Database
from catalog.errors import Unavailable, UserError
from catalog.migrations import VERSION_TABLE
from catalog.tables.products import counters


class Wire(socketserver.ThreadingTCPServer):
    """Stands between us and the server, and hangs up when told to."""

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), WireHandler)
        self.far_end = (url.host, url.port)
        self.url = url.set(port=self.server_address[1], query={"ssl_disabled": "true"})
        self.is_down = False
        self.cut = None  # once, at a statement: its words, and whether the server still gets it
        self.refusals = 0


class WireHandler(socketserver.BaseRequestHandler):
    def handle(self):
        wire, near = self.server, self.request
        wire.refusals += wire.is_down
        with socket.create_connection(wire.far_end) as far, suppress(OSError):
            while not wire.is_down:
                [side, *_], _, _ = polling.select([near, far], [], [])
                if wire.is_down or not (data := side.recv(1 << 16)):
                    return
                if side is near and wire.cut and wire.cut[0] in data:
                    (_, is_delivered), wire.cut = wire.cut, None
                    if is_delivered:
                        far.sendall(data)
                        far.recv(1 << 16)
                    return
                (far if side is near else near).sendall(data)


@pytest.fixture
def wire(mariadb_url):
    with Wire(make_url(mariadb_url)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def database(wire):
    with closing(Database(wire.url)) as opened:
        with opened.writing() as connection:
            connection.execute(insert(counters), [{"name": name, "number": 0} for name in "ab"])
        yield opened


@pytest.fixture
def stranger(mariadb_url):
    """Another program's connection, which takes no turns."""
    with create_engine(mariadb_url, poolclass=NullPool).connect() as connection:
        yield connection


def add(connection, name, amount=1):
    more = counters.c.number + amount
    connection.execute(update(counters).where(counters.c.name == name).values(number=more))


def numbers(connection):
    return list(connection.scalars(select(counters.c.number).order_by(counters.c.name)))


@pytest.mark.parametrize("is_delivered", [False, True])
@pytest.mark.parametrize("words", [b"FOR UPDATE", b"INTO jobs", b"= 'b'", b"receipts", b"COMMIT"])
def test_a_transaction_happens_once_wherever_it_is_cut(database, wire, words, is_delivered):
    wire.cut = words, is_delivered
    with database.writing() as connection:
        add(connection, "a")
        site = sites.source_named(connection, "shop")
        with pytest.raises(IntegrityError):
            connection.execute(insert(counters).values(name="a", number=9))
        job = jobs.request(connection, "crawl", site.id)
        add(connection, "b")
    assert wire.cut is None
    assert numbers(database.held()) == [1, 1]
    assert jobs.recent(database.held(), site.id) == [job]


def test_the_loser_of_a_deadlock_is_retried(database, stranger):
    # The server sacrifices whichever has written less.
    stranger.execute(insert(counters), [{"name": f"z{n}", "number": 0} for n in range(50)])
    add(stranger, "b", 10)
    with ThreadPoolExecutor() as pool, database.writing() as connection:
        add(connection, "a")
        session = connection.connection.thread_id()
        rival = pool.submit(lambda: (add(stranger, "a", 10), stranger.commit()))
        add(connection, "b")
        rival.result()
        assert connection.connection.thread_id() != session
    assert numbers(database.held())[:2] == [11, 11]


def test_a_transaction_whose_reads_no_longer_hold_fails_whole(database, wire, stranger):
    with pytest.raises(Unavailable, match="rows changed"), database.writing() as connection:
        add(connection, "a", numbers(connection)[1] + 1)
        add(stranger, "b", 10)
        stranger.commit()
        wire.cut = b"COMMIT", False
    assert numbers(database.held()) == [0, 10]
    with database.writing() as connection:
        add(connection, "a")
    assert numbers(database.held()) == [1, 10]


def test_a_transaction_too_long_to_remember_fails_whole(database, wire, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_REMEMBERED_BYTES", 1)
    with pytest.raises(Unavailable), database.writing() as connection:
        add(connection, "a")
        wire.cut = b"= 'b'", False
        with pytest.raises(Unavailable):
            add(connection, "b")
        add(connection, "b")
    assert numbers(database.held()) == [0, 0]


def test_a_writer_waits_out_an_outage(database, wire):
    def come_back():
        while wire.refusals < 4:
            threading.Event().wait(0.01)
        wire.is_down = False

    with database.writing() as connection:
        add(connection, "a")
        wire.is_down = True
        threading.Thread(target=come_back).start()
        add(connection, "b")
    assert numbers(database.held()) == [1, 1]


def test_a_caller_with_no_patience_is_told_and_later_recovers(database, wire):
    database.wait_out_outages(0)
    wire.cut = b"counters", False
    assert numbers(database.held()) == [0, 0]
    wire.is_down = True
    with pytest.raises(Unavailable, match="server is up"):
        numbers(database.held())
    for transaction in (database.reading, database.writing) * 2:
        with pytest.raises(Unavailable, match="server is up"), transaction() as connection:
            numbers(connection)
    wire.is_down = False
    with database.writing() as connection:
        add(connection, "a")
    with database.reading() as connection:
        assert numbers(connection) == numbers(database.held()) == [1, 0]


def test_writing_stops_once_another_machine_has_upgraded(database, stranger):
    stranger.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    stranger.commit()
    with pytest.raises(UserError, match="newer version"), database.writing():
        pass


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"database": "absent"}, "CREATE DATABASE"),
        ({"password": "secret"}, "Check the user"),
        ({"query": {"colour": "red"}}, "colour"),
    ],
)
def test_a_refusal_says_what_to_do(mariadb_url, change, advice):
    with pytest.raises(UserError, match=advice) as caught:
        Database(make_url(mariadb_url).set(**change))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("scheme", ["mysql", "mariadb", "mariadb+pymysql"])
def test_any_spelling_of_the_scheme_will_do(mariadb_url, scheme):
    with closing(Database(make_url(mariadb_url).set(drivername=scheme))) as database:
        assert sites.all_sites(database.held()) == []
