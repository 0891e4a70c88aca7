"""The pictures that a source's offers name and that have no thumbnail yet."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from catalog.tables.products import offers


def wanted_pictures(
    connection: Connection,
    site_id: int,
    after_id: int,
    limit: int,
    page_ids: Collection[int] | None,
) -> list[tuple[int, str]]:
    """Offer IDs, in order, each with the address of its picture. `page_ids` narrows them."""
    # `+ 0` keeps the database on the primary key, instead of sorting the whole site for each call.
    query = select(offers.c.id, offers.c.image).where(
        offers.c.id > after_id,
        offers.c.site_id + 0 == site_id,
        ~offers.c.retired,
        offers.c.image.is_not(None),
        offers.c.thumbnail.is_(None),
    )
    if page_ids is not None:
        query = query.where(offers.c.page_id.in_(page_ids))
    return [(id, url) for id, url in connection.execute(query.order_by(offers.c.id).limit(limit))]
