"""What product pages are compared by, to find the same one at several addresses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, or_, select, update

from catalog.database import in_chunks
from catalog.pages import RECORDS, PageRecord, records, replace_details
from catalog.tables.crawl import likenesses, pages
from catalog.tables.products import offers


class Likeness(NamedTuple):
    content: int  # fingerprint of the body
    identity: int  # fingerprint of what must be equal: names, codes, prices and specs
    sketch: bytes  # MinHash of the main text


def candidates(
    connection: Connection, site_id: int, wanted: Sequence[Likeness]
) -> list[tuple[PageRecord, Likeness]]:
    """The site's product pages that share a body or an identity with any of `wanted`."""
    known: dict[int, Likeness] = {}
    for chunk in in_chunks(wanted, 400):
        shared = or_(
            likenesses.c.content.in_([likeness.content for likeness in chunk]),
            likenesses.c.identity.in_([likeness.identity for likeness in chunk]),
        )
        for id, *likeness in connection.execute(select(likenesses).where(shared)):
            known[id] = Likeness(*likeness)
    return [
        (page, known[page.id])
        for ids in in_chunks(list(known))
        for page in records(connection, RECORDS.where(pages.c.id.in_(ids)))
        if page.site_id == site_id
    ]


def save_likenesses(connection: Connection, found: Mapping[int, Likeness | None]) -> None:
    rows = {id: likeness._asdict() if likeness else None for id, likeness in found.items()}
    replace_details(connection, likenesses, rows)


def hand_over(connection: Connection, old_page_id: int, new_page_id: int) -> None:
    """Lets a copy of a page carry on its offers, with their IDs and price history."""
    moved = update(offers).where(offers.c.page_id == old_page_id)
    connection.execute(moved.values(page_id=new_page_id))
