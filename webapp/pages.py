"""The pages of the site."""

from flask import Blueprint, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from catalog import pages, products
from indexer.results import Request
from webapp import browsing, inert
from webapp.comparison import compare
from webapp.feedback import note_click
from webapp.listing import listing
from webapp.parameters import MOST_COMPARED, read_compared, read_pairs
from webapp.product import Offer, Product, find_product, price_charts, similar_cards
from webapp.rendering import current_wording, render
from webapp.schema_org import product_markup, site_markup
from webapp.service import current_service

SHELF_SIZE = 6
HOME_DEPARTMENTS = 8

blueprint = Blueprint("pages", __name__)


@blueprint.get("/")
def home() -> Response:
    service = current_service()
    overview = browsing.overview(service)
    departments = browsing.departments(overview.categories)[:HOME_DEPARTMENTS]
    newest = service.look_up(Request(sort="newest", limit=SHELF_SIZE))
    connection = service.home.database.held()
    return render(
        "home.html",
        overview=overview,
        departments=departments,
        leaders=browsing.leading_cards(service, departments),
        drops=service.price_drops(SHELF_SIZE),
        newest=products.cards(connection, [hit.id for hit in newest.hits]),
        structured=site_markup(service.home.settings.web.name),
    )


@blueprint.get("/browse")
def browse() -> Response:
    service = current_service()
    overview = browsing.overview(service)
    departments = browsing.departments(overview.categories)
    leaders = browsing.leading_cards(service, departments)
    return render("browse.html", overview=overview, departments=departments, leaders=leaders)


@blueprint.get("/search")
def search() -> ResponseReturnValue:
    found = listing(current_service(), read_pairs(request.query_string), current_wording())
    if found.page > found.last_page:
        return redirect(found.page_url(found.last_page))
    return render("results.html", listing=found, query=found.request.query)


@blueprint.get("/products/<id:product_id>")
def product(product_id: int) -> ResponseReturnValue:
    service = current_service()
    found = find_product(service, product_id, current_wording().language.code) or abort(404)
    if found.id != product_id:
        return redirect(f"/products/{found.id}", 301)
    note_click(service, product_id)
    return render(
        "product.html",
        product=found,
        charts=price_charts(found),
        similar=similar_cards(service, found),
        structured=product_markup(found),
    )


@blueprint.get("/products/<id:product_id>/cached/<id:offer_id>")
def cached_copy(product_id: int, offer_id: int) -> Response:
    found, offer, snapshot = _cached(product_id, offer_id)
    status = 200 if snapshot else 404
    return render("cached.html", status, product=found, offer=offer, snapshot=snapshot)


@blueprint.get("/products/<id:product_id>/cached/<id:offer_id>/page")
def cached_page(product_id: int, offer_id: int) -> Response:
    snapshot = _cached(product_id, offer_id)[2] or abort(404)
    headers = {"Content-Security-Policy": inert.POLICY, "X-Robots-Tag": "noindex"}
    return Response(inert.inert(snapshot.html), headers=headers)


@blueprint.get("/compare")
def comparison() -> Response:
    service = current_service()
    compared = compare(service, read_compared(read_pairs(request.query_string)))
    ids = [each.id for each in compared.products]
    similar = similar_cards(service, compared.products[0]) if 0 < len(ids) < MOST_COMPARED else []
    others = [card for card in similar if card.id not in ids]
    return render("compare.html", comparison=compared, ids=ids, others=others)


def _cached(product_id: int, offer_id: int) -> tuple[Product, Offer, pages.Snapshot | None]:
    """A copy is reached through its product, so it is public only while the product is."""
    service = current_service()
    found = find_product(service, product_id) or abort(404)
    offer = next((offer for offer in found.offers if offer.id == offer_id), None) or abort(404)
    return found, offer, pages.snapshot(service.home.database.held(), offer.page_id or abort(404))
