"""What visitors searched for, clicked and reported."""

from flask import request
from flask.typing import ResponseReturnValue

from catalog.dead_links import reported_links
from catalog.query_reports import LATENCY_EDGES_MS, report
from webapp.admin.console import blueprint, home, reader
from webapp.admin.showing import show
from webapp.parameters import read_whole

_MOST_DAYS = 90
_LINKS_SHOWN = 20


@blueprint.get("/reports")
def reports() -> ResponseReturnValue:
    days = read_whole("days", request.args.get("days", "7"), 1, _MOST_DAYS)
    return show(
        "reports.html",
        days=days,
        report=report(reader(), days),
        edges=LATENCY_EDGES_MS,
        links=reported_links(reader(), _LINKS_SHOWN),
        settings=home().settings.admin,
    )
