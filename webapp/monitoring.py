"""What a load balancer and Prometheus ask."""

import os
from collections.abc import Iterator

from flask import Blueprint, Response, current_app
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from sqlalchemy import select

from catalog import jobs
from catalog.errors import Unavailable
from catalog.site_status import read_status
from catalog.sites import all_sites
from webapp.answers import Health
from webapp.bearer import require_token
from webapp.json_response import JsonResponse
from webapp.service import SearchService, current_service

METER = "specseek.meter"

blueprint = Blueprint("monitoring", __name__)


@blueprint.get("/readyz")
def readiness() -> Response:
    service = current_service()
    service.home.database.held().execute(select(1))
    if service.engine.signature() is None:
        raise Unavailable("The index is missing or damaged.")
    service.engine.view()
    return JsonResponse(Health("ready"))


@blueprint.get("/metrics")
def metrics() -> Response:
    service = current_service()
    if not service.home.settings.admin.public_metrics:
        require_token("metrics")
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # the sum of every worker's files
    else:
        registry.register(current_app.extensions[METER].registry)
    registry.register(_State(service))
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class _State:
    """Read when asked for, so every worker and node gives the same."""

    def __init__(self, service: SearchService) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for part, read in (("database", self._database), ("index", self._index)):
            try:
                gauges = list(read())
            except Unavailable:
                gauges = []
            yield _gauge(f"{part}_up", f"Whether the {part} answers.", bool(gauges))
            yield from gauges

    def _index(self) -> Iterator[GaugeMetricFamily]:
        engine = self._service.engine
        yield _gauge("index_products", "Products in the index.", engine.view().size)
        yield _gauge("index_bytes", "The size of the index.", engine.disk_bytes())

    def _database(self) -> Iterator[GaugeMetricFamily]:
        connection = self._service.home.database.held()
        status = read_status(connection, all_sites(connection), 0)
        yield _gauge("products", "Live products in the database.", status.products)
        yield _gauge("index_pending", "Changes that the index has yet to take.", status.pending)
        yield _gauge("jobs_active", "Queued and running jobs.", len(jobs.active(connection)))
        offers = _by_site("site_offers", "A site's live offers.")
        broken = _by_site("site_broken", "Whether a site's last run failed or found nothing.")
        crawled = _by_site("site_crawled_timestamp_seconds", "When its last good run began.")
        for each in status.sites:
            name = [each.site.name]
            offers.add_metric(name, each.offers)
            broken.add_metric(name, bool(each.trouble))
            if started := jobs.last_started(connection, each.site.id, "full", "incremental"):
                crawled.add_metric(name, started)
        yield from (offers, broken, crawled)


def _gauge(name: str, text: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"specseek_{name}", text, value)


def _by_site(name: str, text: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"specseek_{name}", text, labels=["site"])
