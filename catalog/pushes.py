"""What a shop's own systems send us: rows to store, and addresses to fetch, at once."""

from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from catalog import jobs, sites
from catalog.errors import UserError
from catalog.home import Home
from catalog.loose_rows import conventions_from, decimal_mark_of, row_from
from catalog.rows import Row
from catalog.site_changes import crawlable
from catalog.sites import Site
from catalog.store import store_rows

MOST_ROWS = 1000
MOST_URLS = 1000
MOST_WAITING_JOBS = 20  # for one site


class Push(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    source: Annotated[
        str,
        Meta(
            min_length=1,
            max_length=sites.MOST_NAME_CHARACTERS,
            description="A site's name. Rows may name a new source, which is then created.",
        ),
    ]
    rows: Annotated[
        list[Any], Meta(max_length=MOST_ROWS, description="Products, as `import` reads them.")
    ] = []
    urls: Annotated[
        list[str], Meta(max_length=MOST_URLS, description="Pages of that site to fetch.")
    ] = []
    currency: Annotated[str | None, Meta(description="Of prices that state none.")] = None


class Remark(msgspec.Struct):
    row: Annotated[int, Meta(description="Its place in `rows`, from 0.")]
    reason: str


class Receipt(msgspec.Struct, kw_only=True):
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    rejected: Annotated[list[Remark], Meta(description="The other rows were stored.")] = []
    warnings: Annotated[list[Remark], Meta(description="Values left out of stored rows.")] = []
    job: Annotated[int | None, Meta(description="The crawl that fetches `urls`.")] = None


def accept(home: Home, push: Push) -> Receipt:
    """All that the receipt tells of is committed. After a `UserError` nothing is."""
    if not push.rows and not push.urls:
        raise UserError("Give `rows` to store or `urls` to fetch.")
    receipt = Receipt()
    rows = _checked_rows(push, receipt)
    if not rows and not push.urls:
        raise UserError(f"No row could be stored. Row 0: {receipt.rejected[0].reason}.")
    with home.database.writing() as connection:
        if push.urls:
            site = crawlable(sites.site_named(connection, push.source))
            if site.paused:
                raise UserError(f"{site.name} is paused, so nothing is fetched from it.")
            if sum(job.site_id == site.id for job in jobs.active(connection)) >= MOST_WAITING_JOBS:
                raise UserError(f"{site.name} has too many pushes waiting. Try again later.")
            urls = list(dict.fromkeys(_address_on(site, url) for url in push.urls))
            arguments = {"mode": "push", "urls": urls}
            receipt.job = jobs.request(connection, "crawl", site.id, arguments).id
        if rows:
            source = sites.source_named(connection, push.source)
            stored = store_rows(home, connection, source.id, rows)
            receipt.added, receipt.changed = stored.added, stored.changed
            receipt.unchanged = stored.unchanged
    return receipt


def _checked_rows(push: Push, receipt: Receipt) -> list[Row]:
    conventions = conventions_from(push.currency, None)
    conventions = conventions._replace(decimal_mark=decimal_mark_of(push.rows))
    rows = []
    for place, record in enumerate(push.rows):
        notes: list[str] = []
        try:
            rows.append(row_from(record, conventions, notes.append))
        except UserError as error:
            receipt.rejected.append(Remark(place, str(error)))
        else:
            receipt.warnings += [Remark(place, note) for note in notes]
    return rows


def _address_on(site: Site, text: str) -> str:
    """Tells the caller at once of a foreign host. The crawler's scope has the last word."""
    url = sites.start_url(text)
    if _host(url) not in {_host(site.url or ""), *(_host(f"//{h}") for h in site.options.hosts)}:
        raise UserError(f"{url} is not on {site.name}.")
    return url


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")
