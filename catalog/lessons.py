"""What was learned from visitors: the evidence that it is drawn from, and where it is kept."""

from collections.abc import Mapping, Sequence

import msgspec
from sqlalchemy import Connection, delete, func, insert, select

from catalog import pending
from catalog.clock import DAY
from catalog.home import Home
from catalog.lookup import KEYS, change_for, rows_for
from catalog.tables.admin import clicks, lessons, popularity, searches
from catalog.upsert import put_rows

# Whoever clicks more than this is no shopper, and all that they did is ignored.
MOST_CLICKS_A_DAY = 100

_POPULARITY = select(popularity).where(popularity.c.product_id.in_(KEYS))
_HEAVY_CLICKERS = (
    select(clicks.c.visitor)
    .group_by(clicks.c.visitor, clicks.c.made_at // DAY)
    .having(func.count() > MOST_CLICKS_A_DAY)
)


class Lessons(msgspec.Struct):
    # By squeezed query: each product's lift, from 0 to 1.
    lifts: dict[str, dict[int, float]] = {}
    queries: list[str] = []  # the popular ones, most used first


def votes(connection: Connection) -> list[tuple[str, int, int, int]]:
    """Each query, product and visitor once, with the highest position that it was clicked at."""
    voted = (clicks.c.query, clicks.c.product_id, clicks.c.visitor)
    query = select(*voted, func.min(clicks.c.position)).group_by(*voted)
    rows = connection.execute(query.where(clicks.c.visitor.not_in(_HEAVY_CLICKERS)))
    return [(text, product, visitor, position) for text, product, visitor, position in rows]


def popular_queries(connection: Connection, least_visitors: int, limit: int) -> list[str]:
    visitors = func.count(searches.c.visitor.distinct())
    query = (
        select(searches.c.query)
        .where(searches.c.total > 0, searches.c.visitor.not_in(_HEAVY_CLICKERS))
        .group_by(searches.c.query)
        .having(visitors >= least_visitors)
        .order_by(visitors.desc(), searches.c.query)
    )
    return list(connection.scalars(query.limit(limit)))


def lessons_version(connection: Connection) -> int:
    return connection.scalar(select(func.max(lessons.c.id))) or 0


def read_lessons(connection: Connection) -> Lessons:
    packed = connection.scalar(select(lessons.c.packed).order_by(lessons.c.id.desc()).limit(1))
    return msgspec.msgpack.decode(packed, type=Lessons) if packed else Lessons()


def popularity_of(connection: Connection, ids: Sequence[int]) -> dict[int, float]:
    """From 0 to 1. Products that have none are left out."""
    return dict(rows_for(connection, _POPULARITY, ids))


def save_lessons(home: Home, learned: Lessons, shares: Mapping[int, float]) -> None:
    """Writes only what differs. Popularity is in the static score, so it is queued for indexing."""
    with home.database.writing() as connection:
        if read_lessons(connection) != learned:
            connection.execute(delete(lessons))
            connection.execute(insert(lessons).values(packed=msgspec.msgpack.encode(learned)))
        before: dict[int, float] = dict(connection.execute(select(popularity)).all())
        changed = [id for id in {*before, *shares} if before.get(id) != shares.get(id)]
        change_for(connection, delete(popularity), popularity.c.product_id, changed)
        rows = [(id, shares[id]) for id in changed if id in shares]
        put_rows(connection, popularity, popularity.c.keys(), rows, replace=True)
        pending.add(connection, changed)
