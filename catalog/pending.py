"""The products that the index has yet to catch up with."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from catalog.lookup import change_for
from catalog.tables.products import pending
from catalog.upsert import put_rows


def add(connection: Connection, product_ids: Iterable[int]) -> None:
    put_rows(connection, pending, ["product_id"], [(id,) for id in product_ids])


def take(connection: Connection, limit: int) -> list[tuple[int, int]]:
    """The oldest entries, each as its own ID and a product's. They stay until they are `done`."""
    rows = connection.execute(select(pending).order_by(pending.c.id).limit(limit)).all()
    return [(pending_id, product_id) for pending_id, product_id in rows]


def done(connection: Connection, pending_ids: Iterable[int]) -> None:
    change_for(connection, pending.delete(), pending.c.id, pending_ids)


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(pending)).scalar_one()
