"""Which pages a crawl has yet to fetch. A page leaves the queue when its results are committed."""

from collections import Counter
from collections.abc import Iterable, Mapping

import msgspec
from sqlalchemy import (
    Connection,
    Integer,
    Update,
    case,
    cast,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from catalog import clock
from catalog.database import in_chunks
from catalog.pages import RECORDS, PageRecord, State, records
from catalog.tables.crawl import crawl_states, pages

# Turns. A link's turn is within a thousand of zero, and what we knew already comes before it.
FIRST = -10_000
_KNOWN_PRODUCT = -5_000
_DUE = -2_000


class CrawlState(msgspec.Struct):
    """What a site's crawl remembers between runs. A lap is one walk, however often resumed."""

    lap: int = 0
    lap_started_at: int = 0
    is_unfinished: bool = False
    is_full: bool = False
    recipe: int = 0  # fingerprint of the rules and options that the stored pages were read with
    failing_since: int | None = None
    # For each URL shape and anchor word: pages fetched, and how many of them were products.
    shapes: dict[int, tuple[int, int]] = {}
    words: dict[str, tuple[int, int]] = {}


def load_state(connection: Connection, site_id: int) -> CrawlState:
    stored = select(crawl_states.c.state).where(crawl_states.c.site_id == site_id)
    return msgspec.convert(connection.scalar(stored) or {}, CrawlState, str_keys=True)


def save_state(connection: Connection, site_id: int, state: CrawlState) -> None:
    connection.execute(delete(crawl_states).where(crawl_states.c.site_id == site_id))
    values = {"site_id": site_id, "state": msgspec.to_builtins(state, str_keys=True)}
    connection.execute(insert(crawl_states), values)


def queue_known(
    connection: Connection, site_id: int, state: CrawlState, done_since: int | None
) -> None:
    """Queues every product and sitemap, and whatever else is due, unless fetched since then."""
    fetched = _queue(site_id).values(lap=state.lap).where(pages.c.state != State.HELD)
    fetched = fetched.where(pages.c.fetched_at.is_not(None))
    if done_since is not None:
        fetched = fetched.where(or_(pages.c.lap < state.lap, pages.c.fetched_at < done_since))
    # Pages that the site points to most, and that change most often, go first.
    days = pages.c.revisit_seconds // clock.DAY
    urgency = days * 10 - cast(pages.c.authority * 300, Integer)
    is_product = pages.c.kind == "product"
    is_due = pages.c.fetched_at + pages.c.revisit_seconds <= clock.now()
    if state.is_full:  # links lead to the rest again
        is_due = pages.c.kind.in_(("list", "gone", "duplicate"))
    turn = case((is_product, _KNOWN_PRODUCT), (pages.c.kind == "sitemap", FIRST + 1), else_=_DUE)
    connection.execute(
        fetched.where(or_(is_product, pages.c.kind == "sitemap", is_due)).values(
            turn=turn + urgency
        )
    )


def take(connection: Connection, site_id: int, count: int, taken: set[int]) -> list[PageRecord]:
    """The next pages in turn, other than those with the IDs in `taken`."""
    queued = (pages.c.site_id == site_id, pages.c.state == State.QUEUED)
    query = RECORDS.where(*queued).order_by(pages.c.turn, pages.c.id).limit(count + len(taken))
    return [page for page in records(connection, query) if page.id not in taken][:count]


def count(connection: Connection, site_id: int, state: State = State.QUEUED) -> int:
    wanted = (pages.c.site_id == site_id, pages.c.state == state)
    return connection.scalar(select(func.count()).where(*wanted)) or 0


def shift_shapes(connection: Connection, site_id: int, shifts: Mapping[int, int]) -> None:
    """Moves the turn of waiting links, as we learn what their shape of URL yields."""
    waiting = (pages.c.site_id == site_id, pages.c.state == State.QUEUED, pages.c.kind == "unknown")
    for shapes in in_chunks(list(shifts), 200):
        shift = case({shape: shifts[shape] for shape in shapes}, value=pages.c.shape)
        moved = update(pages).where(*waiting, pages.c.shape.in_(shapes))
        connection.execute(moved.values(turn=pages.c.turn + shift))


def unpark(connection: Connection, site_id: int, families: Iterable[int]) -> None:
    for chunk in in_chunks(list(families)):
        parked = (pages.c.state == State.PARKED, pages.c.family.in_(chunk))
        connection.execute(_queue(site_id).where(*parked))


def queue_ids(connection: Connection, site_id: int, page_ids: Iterable[int]) -> None:
    """Has these pages fetched and read afresh, whether or not they changed."""
    for chunk in in_chunks(list(page_ids)):
        afresh = _queue(site_id).values(etag=None, last_modified=None, content=None)
        connection.execute(afresh.where(pages.c.id.in_(chunk)))


def held(connection: Connection, site_id: int, after_id: int, limit: int) -> list[PageRecord]:
    wanted = (pages.c.site_id == site_id, pages.c.state == State.HELD, pages.c.id > after_id)
    return records(connection, RECORDS.where(*wanted).order_by(pages.c.id).limit(limit))


def release_held(connection: Connection, site_id: int, state: State) -> None:
    is_held = (pages.c.site_id == site_id, pages.c.state == State.HELD)
    connection.execute(update(pages).where(*is_held).values(state=state))


def product_fields(connection: Connection, site_id: int) -> Counter[int]:
    """How many of the site's product pages fill each combination of fields."""
    products = (pages.c.site_id == site_id, pages.c.kind == "product")
    query = select(pages.c.fields, func.count()).where(*products).group_by(pages.c.fields)
    return Counter({fields: number for fields, number in connection.execute(query)})  # noqa: C416


def _queue(site_id: int) -> Update:
    return update(pages).where(pages.c.site_id == site_id).values(state=State.QUEUED)
