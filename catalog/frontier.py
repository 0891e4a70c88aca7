"""Which pages a crawl has yet to fetch. A page leaves the queue when its results are committed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from sqlalchemy import Connection, Update, case, delete, event, func, insert, or_, select, update

from catalog import clock
from catalog.database import Database, in_chunks
from catalog.pages import RECORDS, Kind, PageRecord, State, records
from catalog.tables.crawl import crawl_states, pages
from catalog.tables.products import offers

# Turns. A link's turn is above `KNOWN`, and what we knew already comes before it.
FIRST = -10_000
_PRODUCT = -6_000
_DUE = -3_000
KNOWN = -2_000
_LAST = 5_000

# The pages that offers are read from. Every lap visits them, whatever its budget.
OFFER_KINDS: tuple[Kind, ...] = ("product", "specs")


class CrawlState(msgspec.Struct):
    """What a site's crawl remembers between runs. A lap is one walk, however often resumed."""

    lap: int = 0
    active_at: int = 0
    is_unfinished: bool = False
    is_full: bool = False
    recipe: int = 0  # fingerprint of the rules and options that the stored pages were read with
    failing_since: int | None = None
    # For each URL shape and anchor word: pages fetched, and how many of them were products.
    shapes: dict[int, tuple[int, int]] = {}
    words: dict[str, tuple[int, int]] = {}


def keep_caches_small(database: Database) -> None:
    """For a crawl's process, whose connections would each grow with the site. Call it first.

    A crawl seldom reads a page of the database twice, and the system caches the file anyway.
    """

    def shrink(connection: Any, *_: object) -> None:
        connection.execute("PRAGMA cache_size = -2000")  # in KiB

    if database.engine.dialect.name == "sqlite":
        event.listen(database.engine, "checkout", shrink)


def load_state(connection: Connection, site_id: int) -> CrawlState:
    stored = select(crawl_states.c.state).where(crawl_states.c.site_id == site_id)
    return msgspec.convert(connection.scalar(stored) or {}, CrawlState, str_keys=True)


def save_state(connection: Connection, site_id: int, state: CrawlState) -> None:
    connection.execute(delete(crawl_states).where(crawl_states.c.site_id == site_id))
    values = {"site_id": site_id, "state": msgspec.to_builtins(state, str_keys=True)}
    connection.execute(insert(crawl_states), values)


def queue_known(connection: Connection, site_id: int, state: CrawlState) -> None:
    """Starts a lap with every product and sitemap, and whatever else is due."""
    # Pages that the site points to most, and that change most often, go first and come due sooner.
    days = pages.c.revisit_seconds // clock.DAY
    urgency = days * 10 - func.round(pages.c.authority * 300)
    interval = pages.c.revisit_seconds * (1 - pages.c.authority / 2)
    is_due = pages.c.fetched_at + interval <= clock.now()
    if state.is_full:  # links lead to the rest again
        is_due = pages.c.kind.in_(("gone", "duplicate"))
    turn = case(
        (pages.c.kind == "product", _PRODUCT), (pages.c.kind == "sitemap", FIRST + 1), else_=_DUE
    )
    wanted = or_(pages.c.kind.in_((*OFFER_KINDS, "sitemap")), is_due)
    connection.execute(_queue(site_id).where(wanted).values(lap=state.lap, turn=turn + urgency))


def queue_unsettled(connection: Connection, site_id: int, lap: int) -> None:
    """Gives another chance to what earlier runs held, could not fetch, or parked in this lap."""
    connection.execute(_queue(site_id).where(pages.c.state == State.FAILED).values(turn=_LAST))
    connection.execute(_queue(site_id).where(pages.c.state == State.HELD))
    connection.execute(_queue(site_id).where(pages.c.state == State.PARKED, pages.c.lap == lap))


def queue_held(connection: Connection, site_id: int, symptoms: Collection[str]) -> None:
    held = (pages.c.state == State.HELD, pages.c.symptom.in_(symptoms))
    connection.execute(_queue(site_id).where(*held).values(turn=FIRST))


def queue_lone_spec_pages(connection: Connection, site_id: int) -> int:
    """Has spec pages that no product page claimed read afresh, and counts them."""
    lone = (pages.c.kind == "specs", pages.c.original_id.is_(None), pages.c.state == State.DONE)
    return connection.execute(_afresh(site_id).where(*lone)).rowcount


def queue_pages_short_of_offers(connection: Connection, site_id: int) -> int:
    """Has product pages that show more offers than they hold read afresh, and counts them."""
    live = select(func.count()).where(offers.c.page_id == pages.c.id, ~offers.c.retired)
    is_short = pages.c.offers > live.scalar_subquery()
    wanted = (pages.c.kind == "product", pages.c.state == State.DONE, is_short)
    return connection.execute(_afresh(site_id).where(*wanted)).rowcount


def queue_ids(connection: Connection, site_id: int, page_ids: Iterable[int]) -> None:
    """Has these pages fetched and read afresh, whether or not they changed."""
    for chunk in in_chunks(list(page_ids)):
        connection.execute(_afresh(site_id).where(pages.c.id.in_(chunk)))


def forget_readings(connection: Connection, site_id: int) -> None:
    """After a change of rules, no page is unchanged and no field counts as lost."""
    forgotten = {"etag": None, "last_modified": None, "content": None, "revisit_seconds": 0}
    connection.execute(
        update(pages).where(pages.c.site_id == site_id).values(fields=0, **forgotten)
    )


def take(
    connection: Connection,
    site_id: int,
    count: int,
    taken: Collection[int],
    *,
    kinds: Collection[Kind] | None = None,
    keys: Collection[int] | None = None,
) -> list[PageRecord]:
    """The next pages in turn, other than those with the IDs in `taken`."""
    query = RECORDS.where(pages.c.site_id == site_id, pages.c.state == State.QUEUED)
    if kinds is not None:
        query = query.where(pages.c.kind.in_(kinds))
    if keys is not None:
        query = query.where(pages.c.key.in_(keys))
    query = query.where(pages.c.id.not_in(taken)).order_by(pages.c.turn, pages.c.id)
    return records(connection, query.limit(count))


def count(connection: Connection, site_id: int, state: State = State.QUEUED) -> int:
    wanted = (pages.c.site_id == site_id, pages.c.state == state)
    return connection.scalar(select(func.count()).where(*wanted)) or 0


def shift_shapes(connection: Connection, site_id: int, shifts: Mapping[int, int]) -> None:
    """Moves the turn of waiting links, as we learn what their shape of URL yields."""
    is_waiting = pages.c.state.in_((State.QUEUED, State.PARKED))
    waiting = (pages.c.site_id == site_id, is_waiting, pages.c.turn > KNOWN)
    for shapes in in_chunks(list(shifts), 200):
        shift = case({shape: shifts[shape] for shape in shapes}, value=pages.c.shape)
        moved = update(pages).where(*waiting, pages.c.shape.in_(shapes))
        connection.execute(moved.values(turn=pages.c.turn + shift))


def unpark(connection: Connection, site_id: int, lap: int, families: Iterable[int]) -> None:
    for chunk in in_chunks(list(families)):
        parked = (pages.c.state == State.PARKED, pages.c.lap == lap, pages.c.family.in_(chunk))
        connection.execute(_queue(site_id).where(*parked))


def held_symptoms(connection: Connection, site_id: int) -> list[tuple[str, int, int]]:
    """Each symptom, with the number of pages that show it and when the latest began to."""
    held = (pages.c.site_id == site_id, pages.c.state == State.HELD)
    query = select(pages.c.symptom, func.count(), func.max(pages.c.held_since)).where(*held)
    rows = connection.execute(query.group_by(pages.c.symptom))
    return [(symptom, number, since) for symptom, number, since in rows]


def product_fields(connection: Connection, site_id: int) -> Counter[int]:
    """How many of the site's product pages fill each combination of fields."""
    products = (pages.c.site_id == site_id, pages.c.kind == "product")
    query = select(pages.c.fields, func.count()).where(*products).group_by(pages.c.fields)
    return Counter({fields: number for fields, number in connection.execute(query)})  # noqa: C416


def _queue(site_id: int) -> Update:
    return update(pages).where(pages.c.site_id == site_id).values(state=State.QUEUED)


def _afresh(site_id: int) -> Update:
    return _queue(site_id).values(etag=None, last_modified=None, content=None, turn=_PRODUCT)
