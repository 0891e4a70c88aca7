"""What browsers and search engines fetch beside the pages."""

from math import ceil

from flask import Blueprint, Response, abort, render_template

from catalog.clock import DAY
from catalog.images import read_thumbnail
from catalog.products import product_count, product_ids
from webapp.rendering import YEAR, absolute
from webapp.service import current_service
from webapp.theme import theme_css

PRODUCTS_PER_SITEMAP = 10_000

blueprint = Blueprint("discovery", __name__)


@blueprint.get("/images/<key>.webp")
def thumbnail(key: str) -> Response:
    webp = read_thumbnail(current_service().home.database.held(), key) or abort(404)
    return _kept(Response(webp, mimetype="image/webp"), YEAR)


@blueprint.get("/theme.css")
def theme() -> Response:
    colour = current_service().home.settings.web.colour
    return _kept(Response(theme_css(colour), mimetype="text/css"), YEAR)


@blueprint.get("/icon.svg")
def icon() -> Response:
    return _kept(Response(render_template("icon.svg"), mimetype="image/svg+xml"), DAY)


@blueprint.get("/opensearch.xml")
def opensearch() -> Response:
    description = render_template("opensearch.xml")
    return Response(description, mimetype="application/opensearchdescription+xml")


@blueprint.get("/robots.txt")
def robots() -> Response:
    return Response(render_template("robots.txt"), mimetype="text/plain")


@blueprint.get("/sitemap.xml")
def sitemap_index() -> Response:
    return _sitemap("sitemapindex", "sitemap", [f"/sitemap-{part}.xml" for part in _parts()])


@blueprint.get("/sitemap-<id:part>.xml")
def sitemap(part: int) -> Response:
    if part not in _parts():
        abort(404)
    service, skipped = current_service(), (part - 1) * PRODUCTS_PER_SITEMAP
    ids = service.visible(product_ids(service.home.database.held(), skipped, PRODUCTS_PER_SITEMAP))
    paths = (["/", "/browse"] if part == 1 else []) + [f"/products/{each}" for each in ids]
    return _sitemap("urlset", "url", paths)


def _parts() -> range:
    count = product_count(current_service().home.database.held())
    return range(1, max(1, ceil(count / PRODUCTS_PER_SITEMAP)) + 1)


def _sitemap(root: str, entry: str, paths: list[str]) -> Response:
    xml = render_template("sitemap.xml", root=root, entry=entry, paths=paths, origin=absolute(""))
    return Response(xml, mimetype="application/xml")


def _kept(response: Response, seconds: int) -> Response:
    response.cache_control.public = True
    response.cache_control.max_age = seconds
    return response
