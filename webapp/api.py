"""The JSON API. `webapp.openapi` describes each route."""

from flask import Blueprint, Response, abort, request
from msgspec.structs import replace

from webapp import browsing
from webapp.address import Address, alternatives, applied_filters
from webapp.answers import Health, SuggestAnswer, search_answer, vocabulary
from webapp.comparison import compare
from webapp.json_response import JsonResponse
from webapp.openapi import description
from webapp.parameters import (
    DEFAULT_FACETS,
    read_compared,
    read_limit,
    read_pairs,
    read_query,
)
from webapp.product import Product, find_product, similar_cards
from webapp.security import PUBLIC_API
from webapp.service import current_service

blueprint = Blueprint(PUBLIC_API, __name__)


@blueprint.get("/healthz")
def health() -> Response:
    return JsonResponse(Health("ok"))


@blueprint.get("/api/search")
def search() -> Response:
    service = current_service()
    pairs = read_pairs(request.query_string)
    asked = service.reader.read(pairs)
    if DEFAULT_FACETS in asked.facets:
        named = tuple(field for field in asked.facets if field != DEFAULT_FACETS)
        asked = replace(asked, facets=tuple(dict.fromkeys(service.default_facets(asked) + named)))
    result = service.search(asked)
    connection = service.home.database.held()
    return JsonResponse(search_answer(connection, result, highlight=("highlight", "1") in pairs))


@blueprint.get("/api/search/alternatives")
def search_alternatives() -> Response:
    service = current_service()
    address = Address(read_pairs(request.query_string))
    asked = service.reader.read(address.pairs)
    applied = applied_filters(address, asked, service.look_up(asked))
    return JsonResponse(alternatives(service, address, applied))


@blueprint.get("/api/suggest")
def suggest() -> Response:
    return JsonResponse(SuggestAnswer(current_service().suggest(_typed())))


@blueprint.get("/api/suggest/opensearch")
def suggest_to_browser() -> Response:
    typed = _typed()
    return JsonResponse((typed, [each.text for each in current_service().suggest(typed)]))


@blueprint.get("/api/products/<id:product_id>")
def product(product_id: int) -> Response:
    return JsonResponse(_product(product_id))


@blueprint.get("/api/products/<id:product_id>/similar")
def similar(product_id: int) -> Response:
    return JsonResponse(similar_cards(current_service(), _product(product_id)))


@blueprint.get("/api/compare")
def comparison() -> Response:
    ids = read_compared(read_pairs(request.query_string))
    return JsonResponse(compare(current_service(), ids))


@blueprint.get("/api/browse")
def browse() -> Response:
    return JsonResponse(browsing.overview(current_service()))


@blueprint.get("/api/price-drops")
def price_drops() -> Response:
    limit = read_limit(dict(read_pairs(request.query_string)).get("limit", "10"))
    return JsonResponse(current_service().price_drops(limit))


@blueprint.get("/api/fields")
def fields() -> Response:
    service = current_service()
    return JsonResponse(vocabulary(service.home.verticals, service.searcher.currencies()))


@blueprint.get("/api/openapi.json")
def openapi() -> Response:
    return JsonResponse(description(current_service().home))


def _typed() -> str:
    return read_query(dict(read_pairs(request.query_string)).get("q", ""))


def _product(product_id: int) -> Product:
    found = find_product(current_service(), product_id)
    return found or abort(404, f"There is no product {product_id}.")
