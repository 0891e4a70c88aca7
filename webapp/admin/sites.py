"""One site: its runs, its settings, and starting and stopping its crawls."""

from typing import Any

from flask import abort, request
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from catalog import site_changes, sites
from catalog.errors import Unavailable, UserError
from catalog.site_status import site_statuses
from catalog.sites import Site, SiteOptions
from webapp.admin.console import action, blueprint, field, home, reader, see
from webapp.admin.showing import show

_RUNS_SHOWN = 30
_LISTS = ("allow", "deny", "topics", "hosts")


def site_with(site_id: int) -> Site:
    try:
        return sites.site_by_id(reader(), site_id)
    except Unavailable:
        raise
    except UserError:
        abort(404)


def schedule_fields() -> dict[str, Any]:
    return {"schedule": field("schedule") or None, "time_zone": field("time_zone") or None}


@blueprint.get("/sites/<id:site_id>")
def site(site_id: int) -> ResponseReturnValue:
    [status] = site_statuses(reader(), [site_with(site_id)], _RUNS_SHOWN)
    charted = [run for run in reversed(status.runs) if run.covers_site and run.stats.get("pages")]
    charted = [run for run in charted if not run.is_active]
    coverages = [run.stats.get("coverage", {}) for run in charted]
    names = dict.fromkeys(name for coverage in coverages for name in coverage)
    return show(
        "site.html",
        status=status,
        charted=charted,
        coverage={name: [each.get(name) for each in coverages] for name in names},
        defaults=home().settings,
    )


@action("/sites/<id:site_id>/crawl", site)
def crawl(site_id: int) -> ResponseReturnValue:
    site_changes.request_crawl(home(), site_with(site_id), field("mode"))
    return see("admin.site", site_id=site_id)


@action("/sites/<id:site_id>/pause", site)
def pause(site_id: int) -> ResponseReturnValue:
    site_changes.pause(home(), site_changes.crawlable(site_with(site_id)))
    return see("admin.site", site_id=site_id)


@action("/sites/<id:site_id>/resume", site)
def resume(site_id: int) -> ResponseReturnValue:
    site_changes.resume(home(), site_with(site_id))
    return see("admin.site", site_id=site_id)


@action("/sites/<id:site_id>/stop", site)
def stop(site_id: int) -> ResponseReturnValue:
    site_changes.stop(home(), site_with(site_id))
    return see("admin.site", site_id=site_id)


@action("/sites/<id:site_id>/change", site)
def change(site_id: int) -> ResponseReturnValue:
    before = site_with(site_id)
    given: dict[str, Any] = {"name": field("name")}
    if before.url:
        given |= {"url": field("url"), "options": _options(before.options), **schedule_fields()}
    changes = {name: value for name, value in given.items() if value != getattr(before, name)}
    site_changes.change(home(), before, **changes)
    return see("admin.site", site_id=site_id, done="saved")


@action("/sites/<id:site_id>/remove", site)
def remove(site_id: int) -> ResponseReturnValue:
    doomed = site_with(site_id)
    if field("confirmation") != doomed.name:
        raise UserError("Type the site's name to remove it.")
    site_changes.remove(home(), doomed)
    return see("admin.overview", done="removed")


def _options(before: SiteOptions) -> SiteOptions:
    try:
        delay = float(field("delay")) if field("delay") else None
        max_pages = int(field("max_pages")) if field("max_pages") else None
    except ValueError:
        raise UserError("The delay is a number, and the page budget a whole number.") from None
    lists = {name: list(filter(None, map(str.strip, field(name).splitlines()))) for name in _LISTS}
    switches = {name: name in request.form for name in ("render", "documents")}
    return replace(before, delay=delay, max_pages=max_pages, **lists, **switches)
