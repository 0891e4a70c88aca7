"""One writer's turn at the catalogue."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, select

from catalog import clock
from catalog.home import Home
from catalog.lookup import rows_for
from catalog.offers import Offer
from catalog.tables.products import counters, offers
from catalog.upsert import put_rows, upsert

Statement = Select[*tuple[Any, ...]]


class Ledger:
    """What one write transaction knows of the catalogue. The database admits one at a time."""

    def __init__(self, home: Home, connection: Connection) -> None:
        self.home = home
        self.connection = connection
        self.now = clock.now()
        self.counters = read_counters(connection)
        self.last_old_offer = self.counters.get("last_offer", 0)  # higher IDs are of this turn

    def set_counter(self, name: str, number: int) -> None:
        if self.counters.get(name) != number:
            self.counters[name] = number
            upsert(self.connection, counters, [{"name": name, "number": number}], update=["number"])

    def rows(self, statement: Statement, keys: Iterable[int]) -> list[Any]:
        return rows_for(self.connection, statement, keys)

    def ids(self, statement: Statement) -> list[int]:
        return list(self.connection.scalars(statement))

    def offers(self, statement: Statement, keys: Iterable[int]) -> list[Offer]:
        return list(starmap(Offer, self.rows(statement, keys)))

    def save(self, changed: Iterable[Offer]) -> None:
        rows = list(map(msgspec.structs.astuple, changed))
        replace = any(row[0] <= self.last_old_offer for row in rows)
        put_rows(self.connection, offers, Offer.__struct_fields__, rows, replace=replace)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A batch holds many small objects and no cycles. Looking for some took a fifth of its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def read_counters(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(counters)).all())
