"""The JSON API."""

from flask import Blueprint, Response, abort, request

from catalog import products
from webapp.answers import SuggestAnswer, search_answer
from webapp.json_response import JsonResponse
from webapp.parameters import read_pairs, read_query
from webapp.security import PUBLIC_API
from webapp.service import current_service

blueprint = Blueprint(PUBLIC_API, __name__)


@blueprint.get("/healthz")
def health() -> Response:
    return JsonResponse({"status": "ok"})


@blueprint.get("/api/search")
def search() -> Response:
    service = current_service()
    pairs = read_pairs(request.query_string)
    result = service.search(service.reader.read(pairs))
    connection = service.home.database.held()
    return JsonResponse(search_answer(connection, result, highlight=("highlight", "1") in pairs))


@blueprint.get("/api/suggest")
def suggest() -> Response:
    text = read_query(dict(read_pairs(request.query_string)).get("q", ""))
    return JsonResponse(SuggestAnswer(current_service().suggest(text)))


@blueprint.get("/api/products/<id:product_id>")
def product(product_id: int) -> Response:
    home = current_service().home
    with home.database.reading() as connection:
        current = products.current_id(connection, product_id)
        detail = products.detail(home, connection, current) if current else None
    return JsonResponse(detail) if detail else abort(404, "There is no such product.")
