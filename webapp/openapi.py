"""The OpenAPI description, with the schemas of the answers taken from their types."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, NamedTuple

import msgspec

from catalog.cards import Card
from catalog.home import Home
from catalog.products import PriceDrop
from catalog.pushes import Push, Receipt
from catalog.rows import Row
from indexer.results import MOST_HITS_PER_PAGE, MOST_QUERY_CHARACTERS, MOST_RESULTS
from webapp.address import Alternative
from webapp.answers import Failure, Health, JobAnswer, SearchAnswer, SuggestAnswer, Vocabulary
from webapp.browsing import Overview
from webapp.comparison import Comparison
from webapp.parameters import MOST_COMPARED, ORDERS
from webapp.product import Product

Json = dict[str, Any]

_FAILURES = {
    "400": "A parameter is wrong or past a limit.",
    "404": "There is no such product or job.",
    "503": "The database or the search engine is down.",
}
_TOKEN_FAILURES = {
    "401": "The token is missing, wrong or revoked.",
    "403": "The token lacks the scope.",
    "413": "The body is too large.",
}
_AN_ID = {"type": "integer", "minimum": 1}
_ID_IN_PATH = [{"name": "id", "in": "path", "required": True, "schema": _AN_ID}]


class Operation(NamedTuple):
    path: str
    name: str
    summary: str
    answer: object
    parameters: list[Json]
    method: str = "get"
    needs_token: bool = False


_WITH_TOKEN = [
    Operation("/api/push", "push", "Store rows, or have pages fetched", Receipt, [], "post", True),
    Operation("/api/reindex", "reindex", "Start a rebuild", JobAnswer, [], "post", True),
    Operation("/api/jobs/{id}", "job", "How a job is doing", JobAnswer, _ID_IN_PATH, "get", True),
]


def description(home: Home) -> Json:
    operations = [*_operations(home), *_WITH_TOKEN]
    (failure, push, row, *answers), components = msgspec.json.schema_components(
        [Failure, Push, Row, *(operation.answer for operation in operations)],
        ref_template="#/components/schemas/{name}",
    )
    paths = {
        operation.path: {operation.method: _described(operation, answer, failure)}
        for operation, answer in zip(operations, answers, strict=True)
    }
    paths["/api/push"]["post"]["requestBody"] = _response("A push.", push) | {"required": True}
    components["Push"]["properties"]["rows"]["items"] = row
    components["Row"]["description"] = "The usual form. Whatever `import` reads is taken too."
    for price in ("price", "list_price"):
        components["Row"]["properties"][price] = {"type": ["number", "string", "null"]}
    bearer = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"{home.settings.web.name} API", "version": version("specseek")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": bearer},
    }


def _described(operation: Operation, answer: Json, failure: Json) -> Json:
    failures = _FAILURES | (_TOKEN_FAILURES if operation.needs_token else {})
    return {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": operation.parameters,
        "security": [{"token": []}] if operation.needs_token else [],
        "responses": {"200": _response(operation.summary, answer)}
        | {status: _response(text, failure) for status, text in failures.items()},
    }


def _operations(home: Home) -> list[Operation]:
    query = _parameter("q", "The words typed.", "string", maxLength=MOST_QUERY_CHARACTERS)
    limit = _parameter("limit", "How many.", "integer", minimum=0, maximum=MOST_HITS_PER_PAGE)
    search = [query, limit, *_search_options(), *_filters(home)]
    product = _ID_IN_PATH
    compared = [_parameter("id", "The products.", "array", items=_AN_ID, maxItems=MOST_COMPARED)]
    browser = list[str | list[str]]  # the query and its completions; some tools misread a tuple
    rows: list[tuple[str, str, str, object, list[Json]]] = [
        ("/healthz", "health", "Whether the server answers", Health, []),
        ("/readyz", "readiness", "Whether the database and the index answer too", Health, []),
        ("/api/search", "search", "Search, or browse with no query", SearchAnswer, search),
        ("/api/search/alternatives", "alternatives", "Filters to drop", list[Alternative], search),
        ("/api/suggest", "suggest", "Completions of a query", SuggestAnswer, [query]),
        ("/api/suggest/opensearch", "suggestToBrowser", "The same for browsers", browser, [query]),
        ("/api/products/{id}", "product", "A product with offers and specs", Product, product),
        ("/api/products/{id}/similar", "similar", "Similar products", list[Card], product),
        ("/api/compare", "compare", "Products side by side", Comparison, compared),
        ("/api/browse", "browse", "Categories and brands", Overview, []),
        ("/api/price-drops", "priceDrops", "The latest price drops", list[PriceDrop], [limit]),
        ("/api/fields", "fields", "Attributes, verticals and currencies", Vocabulary, []),
    ]
    return [Operation(*row) for row in rows]


def _search_options() -> Iterator[Json]:
    yield _parameter("offset", "Hits to skip.", "integer", minimum=0, maximum=MOST_RESULTS - 1)
    yield _parameter("sort", "By default the query's words decide.", "string", enum=list(ORDERS))
    yield _parameter("fold", "Show each family once.", "boolean", default=True)
    yield _parameter("facets", "Fields to count, joined by commas, or `default`.", "string")
    yield _parameter("currency", "Of the price range and sort.", "string", pattern="^[A-Za-z]{3}$")
    yield _parameter("correct", "Correct typing mistakes.", "boolean", default=True)
    yield _parameter("highlight", "1 adds `highlights`.", "integer", enum=[0, 1])
    yield _parameter("explain", "Add `explanation`.", "boolean", default=False)


def _filters(home: Home) -> Iterator[Json]:
    yield _parameter("in_stock", "Only products in stock.", "boolean", default=False)
    yield _parameter("updated_since", "An age such as `7d` or `12h`, or an ISO date.", "string")
    fields = [(field, "text", field) for field in ("brand", "category", "source")]
    fields.append(("price", "number", "price"))
    for key, attribute in home.verticals.attributes.items():
        fields.append((key, attribute.kind, attribute.label["en"]))
    for field, kind, label in fields:
        if kind == "number":
            yield _parameter(field, f"Exactly this {label}.", "number")
            yield _parameter(f"{field}_min", f"The least {label}.", "number")
            yield _parameter(f"{field}_max", f"The greatest {label}.", "number")
        elif kind == "flag":
            yield _parameter(field, label, "boolean")
        else:
            yield _parameter(field, f"Any one {label}.", "array", items={"type": "string"})


def _parameter(name: str, text: str, kind: str, **schema: object) -> Json:
    return {"name": name, "in": "query", "description": text, "schema": {"type": kind, **schema}}


def _response(text: str, schema: Json) -> Json:
    return {"description": text, "content": {"application/json": {"schema": schema}}}
