"""Sources of offers: sites that are crawled, and feeds that are imported."""

import re
from difflib import get_close_matches
from itertools import count
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta
from sqlalchemy import Connection, Select, delete, insert, select, update

from catalog import clock
from catalog.errors import UserError
from catalog.schedules import next_run
from catalog.settings.schedule import ScheduleSettings
from catalog.structured import convert
from catalog.tables.sites import sites
from catalog.text import tidy

MOST_NAME_CHARACTERS = 100
MOST_URL_CHARACTERS = 2000
LONGEST_DELAY_SECONDS = 3600


class SiteOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Seconds between requests. None means the default in the settings.
    delay: Annotated[float, Meta(ge=0, le=LONGEST_DELAY_SECONDS)] | None = None
    allow: list[str] = []  # regular expressions, searched for in URLs
    deny: list[str] = []
    topics: list[str] = []
    max_pages: Annotated[int, Meta(ge=1)] | None = None
    hosts: list[str] = []  # more hosts in scope, such as an image CDN
    render: bool = False
    documents: bool = False
    private: bool = False  # the operator added it at a private address


class Site(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    name: str
    url: str | None  # none for a source that is only imported
    rules: str
    options: SiteOptions
    schedule: str | None  # none means the default in the settings, as for `time_zone`
    time_zone: str | None
    paused: bool
    next_run_at: int | None
    retry_at: int | None
    down_since: int | None

    def run_after(self, moment: int, defaults: ScheduleSettings) -> int | None:
        schedule = self.schedule or defaults.every
        return next_run(schedule, self.time_zone or defaults.time_zone, moment)


def add_site(
    connection: Connection,
    url: str,
    name: str | None = None,
    *,
    rules: str = "",
    options: SiteOptions = SiteOptions(),  # noqa: B008 - frozen
    schedule: str | None = None,
    time_zone: str | None = None,
) -> Site:
    """Registers a site, due at once unless its schedule is `never`."""
    url = start_url(url)
    if name is None:
        if twin := site_at(connection, url):
            raise UserError(f"{url} has been added already, as {twin.name!r}.")
        name = _free_name(connection, url)
    values = {"name": name, "url": url, "rules": rules, "options": options}
    values = _checked(connection, None, values | {"schedule": schedule, "time_zone": time_zone})
    now = clock.now()
    is_scheduled = schedule is None or next_run(schedule, "UTC", now) is not None
    return _insert(connection, values | {"next_run_at": now if is_scheduled else None})


def source_named(connection: Connection, name: str) -> Site:
    """The source that a feed is imported into, created if it is new."""
    if found := find_site(connection, name):
        return found
    return _insert(connection, _checked(connection, None, {"name": name}))


def find_site(connection: Connection, name: str) -> Site | None:
    return _first(connection, select(sites).where(sites.c.name == _checked_name(name)))


def site_named(connection: Connection, name: str) -> Site:
    if found := find_site(connection, name):
        return found
    close = get_close_matches(name, list(connection.scalars(select(sites.c.name))), n=1)
    advice = f"Did you mean {close[0]!r}?" if close else "`specseek sites` lists them."
    raise UserError(f"There is no site named {name!r}. {advice}")


def site_by_id(connection: Connection, id: int) -> Site:
    if found := _first(connection, select(sites).where(sites.c.id == id)):
        return found
    raise UserError(f"There is no site with the ID {id}.")


def site_at(connection: Connection, url: str) -> Site | None:
    return _first(connection, select(sites).where(sites.c.url == start_url(url)))


def all_sites(connection: Connection) -> list[Site]:
    return _all(connection, select(sites).order_by(sites.c.name))


def due_sites(connection: Connection, moment: int) -> list[Site]:
    """Those whose time has come, longest overdue first."""
    is_due = sites.c.next_run_at <= moment
    return _all(
        connection, select(sites).where(is_due, ~sites.c.paused).order_by(sites.c.next_run_at)
    )


def update_site(connection: Connection, id: int, **changes: Any) -> Site:
    """Sets columns and nothing more. An operator's edit goes through `catalog.site_changes`."""
    if changes:
        values = _checked(connection, id, changes)
        connection.execute(update(sites).where(sites.c.id == id).values(values))
    return site_by_id(connection, id)


def delete_site(connection: Connection, id: int) -> None:
    """Deletes the record and its runs. Its offers and pages must be gone."""
    connection.execute(delete(sites).where(sites.c.id == id))


def start_url(text: str) -> str:
    """An address as the operator typed it, checked and completed."""
    url = text.strip()
    if len(url) > MOST_URL_CHARACTERS:
        raise UserError(f"An address has at most {MOST_URL_CHARACTERS} characters.")
    if not re.match(r"[a-z][a-z0-9+.-]*:(?!\d)", url, re.IGNORECASE):
        url = f"https://{url}"
    try:
        parts = urlsplit(url)
        host, _ = (parts.hostname or "").encode("idna"), parts.port
    except ValueError as error:
        raise UserError(f"{text!r} is not a web address: {error}") from error
    if parts.scheme not in ("http", "https") or not re.fullmatch(rb"[\w.:-]+", host):
        raise UserError(f"{text!r} is not a web address. Give one like https://shop.example/.")
    if not url.isprintable():
        raise UserError(f"{text!r} is not a web address: it holds a control character.")
    if parts.username is not None:
        raise UserError("An address cannot hold a user name or password: visitors would see it.")
    return parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/").geturl()


def _checked(connection: Connection, id: int | None, values: dict[str, Any]) -> dict[str, Any]:
    values = dict(values)
    if "name" in values:
        values["name"] = _checked_name(values["name"])
        if (twin := find_site(connection, values["name"])) and twin.id != id:
            raise UserError(
                f"There is a site named {twin.name!r} already."
                " Choose another name, or edit it with `specseek change`."
            )
    if values.get("url") is not None:
        values["url"] = start_url(values["url"])
    if "options" in values:
        values["options"] = _checked_options(values["options"])
    if values.get("schedule") is not None or values.get("time_zone") is not None:
        schedule, zone = values.get("schedule"), values.get("time_zone")
        next_run("1d" if schedule is None else schedule, zone or "UTC", clock.now())
    return values


def _checked_name(name: str) -> str:
    name = tidy(name)
    if not 0 < len(name) <= MOST_NAME_CHARACTERS or not name.isprintable():
        raise UserError(f"A site's name has 1 to {MOST_NAME_CHARACTERS} printable characters.")
    return name


def _checked_options(options: SiteOptions) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.to_builtins(options)
    convert(values, SiteOptions, "Site options")
    for pattern in (*options.allow, *options.deny):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise UserError(f"{pattern!r} is not a regular expression: {error}") from error
    values["hosts"] = [urlsplit(start_url(host)).hostname for host in options.hosts]
    return values


def _free_name(connection: Connection, url: str) -> str:
    host = urlsplit(url).netloc.removeprefix("www.")[: MOST_NAME_CHARACTERS - 10]
    names = (host if number == 1 else f"{host}-{number}" for number in count(1))
    return next(name for name in names if not find_site(connection, name))


def _insert(connection: Connection, values: dict[str, Any]) -> Site:
    connection.execute(insert(sites).values(values | {"created_at": clock.now()}))
    return site_named(connection, values["name"])


def _all(connection: Connection, query: Select[Any]) -> list[Site]:
    return [msgspec.convert(row, Site, from_attributes=True) for row in connection.execute(query)]


def _first(connection: Connection, query: Select[Any]) -> Site | None:
    return next(iter(_all(connection, query)), None)
