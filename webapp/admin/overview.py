"""The console's first page, and the index."""

from flask.typing import ResponseReturnValue

from catalog import jobs
from catalog.site_status import site_statuses
from catalog.sites import all_sites
from indexer.condition import index_condition
from webapp.admin.console import action, blueprint, home, number_field, reader, see
from webapp.admin.showing import show
from webapp.service import current_service


@blueprint.get("/", strict_slashes=False)
def overview() -> ResponseReturnValue:
    statuses = site_statuses(reader(), all_sites(reader()), 5)
    return show(
        "overview.html",
        statuses=sorted(statuses, key=lambda status: not status.trouble),
        index=index_condition(home(), current_service().engine),
    )


@blueprint.get("/index")
def index() -> ResponseReturnValue:
    return show("index.html", index=index_condition(home(), current_service().engine))


@action("/index/rebuild", index)
def reindex() -> ResponseReturnValue:
    with home().database.writing() as connection:
        jobs.request(connection, "reindex")
    return see("admin.index")


@action("/index/stop", index)
def stop_reindex() -> ResponseReturnValue:
    with home().database.writing() as connection:
        jobs.request_stop(connection, number_field("job"))
    return see("admin.index")
