"""What shoppers tell us: which result they opened, and which link is dead."""

from contextlib import suppress
from urllib.parse import urlsplit

from flask import Blueprint, abort, redirect, request
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from catalog.dead_links import report_dead_link
from catalog.errors import UserError
from indexer.results import MOST_RESULTS
from webapp.listing import PAGE_SIZE
from webapp.parameters import read_pairs, read_whole
from webapp.product import find_product
from webapp.security import is_cross_site
from webapp.service import SearchService, current_service

blueprint = Blueprint("feedback", __name__)


def note_click(service: SearchService, product_id: int) -> None:
    """Records a visit that came from a page of results.

    The search in the `Referer` is made again to find the position. So links stay plain, no script
    is needed, and nobody can claim a click on a product that the query does not show.
    """
    if not service.home.settings.admin.query_log or "Sec-Purpose" in request.headers:  # a prefetch
        return
    with suppress(UserError, ValueError):
        origin = urlsplit(request.referrer or "")
        if origin.path != "/search" or is_cross_site():
            return
        pairs = read_pairs(origin.query.encode())
        page = read_whole("page", dict(pairs).get("page", "1"), 1, MOST_RESULTS // PAGE_SIZE)
        offset = (page - 1) * PAGE_SIZE
        asked = replace(service.reader.read(pairs), limit=PAGE_SIZE, offset=offset, facets=())
        shown = [hit.id for hit in service.look_up(asked).hits] if asked.query else []
        if product_id in shown:
            position = offset + shown.index(product_id) + 1
            service.recorder.click(asked.query, request.remote_addr, product_id, position)


@blueprint.post("/products/<id:product_id>/offers/<id:offer_id>/report")
def report(product_id: int, offer_id: int) -> ResponseReturnValue:
    if is_cross_site():
        abort(403, "A link can be reported only from its own page.")
    service = current_service()
    product = find_product(service, product_id) or abort(404)
    if not any(offer.id == offer_id for offer in product.offers):
        abort(404)
    if not report_dead_link(service.home, offer_id, service.visitors.number(request.remote_addr)):
        abort(429, "Too many links were reported. Try again in an hour.")
    return redirect(f"/products/{product.id}?reported={offer_id}#offers", 303)
