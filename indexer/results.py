"""What a caller asks of search, and what comes back."""

from collections.abc import Callable
from typing import Literal

import msgspec

from indexer.plan import Histogram

MOST_RESULTS = 1200
MOST_HITS_PER_PAGE = 100
MOST_QUERY_CHARACTERS = 500
MOST_SUGGESTIONS = 10

Order = Literal["relevance", "price_asc", "price_desc", "newest"]


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """A field is `brand`, `category`, `source`, `price`, an attribute's key, or `spec.LABEL`."""

    query: str = ""
    limit: int = 10
    offset: int = 0
    sort: Order | None = None  # none lets the query's own words decide
    fold: bool = True
    facets: tuple[str, ...] = ()  # number fields give histograms, the others give counts
    # Any one value of each field. A category includes those below it. Flags are `true` or `false`.
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()
    ranges: tuple[tuple[str, float | None, float | None], ...] = ()
    in_stock: bool = False
    updated_since: int | None = None
    # Of price ranges, the price histogram and the price sort. None means the commonest.
    currency: str | None = None
    correct: bool = True
    explain: bool = False


class QueryFilter(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A filter or a sort that was read out of the query's words."""

    field: str  # or `sort`, `updated`
    text: str  # the words as typed
    without: str  # the query with those words removed
    min: float | None = None
    max: float | None = None
    value: str | None = None
    currency: str | None = None


class Hit(msgspec.Struct, frozen=True, gc=False):
    id: int
    score: float
    partial: bool
    variants: int  # how many matching products of its family it stands for


class Explanation(msgspec.Struct, frozen=True):
    reading: list[str]
    scores: dict[int, list[tuple[str, float]]]  # each hit's score, part by part


class Result(msgspec.Struct, kw_only=True):
    total: int
    hits: list[Hit]
    corrected: str | None
    filters: list[QueryFilter]
    sort: Order
    currency: str | None
    facets: dict[str, list[tuple[str, int]]]
    histograms: dict[str, Histogram]
    # The start and end of each stretch of a text that the query matches.
    highlight: Callable[[str], list[tuple[int, int]]]
    explanation: Explanation | None = None


class Suggestion(msgspec.Struct, frozen=True):
    text: str  # searching for it finds something
    kind: Literal["model", "brand", "category", "query"]
    product: int | None = None
