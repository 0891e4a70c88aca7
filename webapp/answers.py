"""What the API answers. The OpenAPI description is generated from these types."""

from itertools import starmap
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import Connection

from catalog.cards import Card, read_card
from catalog.jobs import Kind, State
from catalog.products import encoded_cards
from catalog.verticals import Verticals
from indexer.plan import Histogram
from indexer.results import Explanation, Order, QueryFilter, Result, Suggestion

_HIT_END = (b'%b,"partial":false,"variants":%d}', b'%b,"partial":true,"variants":%d}')


class FacetValue(msgspec.Struct, gc=False):
    value: str
    count: int


class SearchHit(Card, kw_only=True):
    """A product that was found."""

    partial: Annotated[bool, Meta(description="It matches only some of the words.")]
    variants: Annotated[int, Meta(description="How many matching variants it stands for.")]


class SearchAnswer(msgspec.Struct, kw_only=True, omit_defaults=True):
    total: Annotated[int, Meta(description="How many results match every word.")]
    corrected: Annotated[str | None, Meta(description="What was searched for instead.")]
    filters: Annotated[list[QueryFilter], Meta(description="Read from the query's words.")]
    sort: Order
    currency: Annotated[str | None, Meta(description="Of the price range, sort and histogram.")]
    facets: dict[str, list[FacetValue]]
    histograms: dict[str, Histogram]
    hits: list[SearchHit]
    highlights: Annotated[
        dict[int, list[tuple[int, int]]] | None,
        Meta(description="By hit ID: the matching stretches of its name, in code points."),
    ] = None
    explanation: Explanation | None = None


class SuggestAnswer(msgspec.Struct):
    suggestions: list[Suggestion]


class Health(msgspec.Struct):
    status: str


class JobAnswer(msgspec.Struct):
    id: int
    kind: Kind
    state: State
    stats: Annotated[dict[str, Any], Meta(description="Its progress, or what it came to.")]
    message: str | None
    created_at: int
    finished_at: int | None


class AttributeInfo(msgspec.Struct):
    kind: str
    label: Annotated[dict[str, str], Meta(description="By language.")]
    unit: str
    variant: Annotated[bool, Meta(description="It tells the variants of a family apart.")]


class VerticalInfo(msgspec.Struct):
    label: dict[str, str]
    facets: list[str]
    key_specs: Annotated[list[str], Meta(description="The attributes that result cards show.")]


class Vocabulary(msgspec.Struct):
    attributes: dict[str, AttributeInfo]
    verticals: dict[str, VerticalInfo]
    currencies: list[str]


class Failure(msgspec.Struct):
    error: Annotated[str, Meta(description="The cause, in English.")]
    status: int


def vocabulary(verticals: Verticals, currencies: list[str]) -> Vocabulary:
    known = {"attributes": verticals.attributes, "verticals": verticals.all}
    return msgspec.convert(known | {"currencies": currencies}, Vocabulary, from_attributes=True)


def search_answer(connection: Connection, result: Result, *, highlight: bool) -> SearchAnswer:
    """Stored cards are already JSON, so each hit is a card with two more members spliced in."""
    stored = encoded_cards(connection, [hit.id for hit in result.hits])
    hits: list[Any] = [
        msgspec.Raw(_HIT_END[hit.partial] % (card[:-1], hit.variants))
        for hit in result.hits
        if (card := stored.get(hit.id))  # a product may be gone before the index knows
    ]
    answer = SearchAnswer(
        total=result.total,
        corrected=result.corrected,
        filters=result.filters,
        sort=result.sort,
        currency=result.currency,
        facets={name: list(starmap(FacetValue, counts)) for name, counts in result.facets.items()},
        histograms=result.histograms,
        hits=hits,
        explanation=result.explanation,
    )
    if highlight:
        answer.highlights = {
            product: result.highlight(read_card(card).name) for product, card in stored.items()
        }
    return answer
