"""The catalogue from above: its categories, brands and popular searches."""

from functools import lru_cache
from itertools import islice

import msgspec

from catalog.cards import Card
from catalog.lessons import lessons_version, read_lessons
from catalog.products import cards
from catalog.text import squeeze
from indexer.query.syntax import as_plain_words
from indexer.results import Request
from webapp.service import SearchService
from webapp.wording import CATEGORY_SEPARATOR

MOST_PICTURED = 24  # each costs a search
MOST_POPULAR = 8
_MOST_POPULAR_TRIED = 16


class Category(msgspec.Struct):
    name: str
    path: str
    count: int
    children: "list[Category]"


class Brand(msgspec.Struct):
    name: str
    count: int


class Overview(msgspec.Struct):
    """Counts are of families, as on the results page. The largest come first."""

    total: int
    categories: list[Category]
    brands: list[Brand]
    popular_searches: list[str]


def overview(service: SearchService) -> Overview:
    result = service.look_up(Request(limit=1, facets=("category", "brand")))
    categories = {
        path: Category(path.rpartition(CATEGORY_SEPARATOR)[2], path, count, [])
        for path, count in result.facets.get("category", ())
    }
    roots: list[Category] = []
    for path, category in categories.items():
        parent = categories.get(path.rpartition(CATEGORY_SEPARATOR)[0])
        (parent.children if parent else roots).append(category)
    brands = [Brand(name, count) for name, count in result.facets.get("brand", ())]
    return Overview(result.total, roots, brands, popular_searches(service))


def popular_searches(service: SearchService) -> list[str]:
    """Visitors wrote these, so only plain words that all stand in some product are shown."""
    asked = _most_asked(service, lessons_version(service.home.database.held()))
    found = (
        (query, service.look_up(Request(query=query, limit=1, correct=False))) for query in asked
    )
    return list(islice((query for query, result in found if result.total), MOST_POPULAR))


@lru_cache(maxsize=1)
def _most_asked(service: SearchService, _version: object) -> list[str]:
    spellings: dict[str, str] = {}
    for query in read_lessons(service.home.database.held()).queries:
        if len(spellings) < _MOST_POPULAR_TRIED and as_plain_words(query) == query:
            spellings.setdefault(squeeze(query), query)
    return list(spellings.values())


def departments(categories: list[Category]) -> list[Category]:
    """The top level, or the first below it that offers a choice."""
    while len(categories) == 1 and categories[0].children:
        categories = categories[0].children
    return categories


def leading_cards(service: SearchService, categories: list[Category]) -> dict[str, Card]:
    """The first product of each category, by path, to lend it a picture."""
    leaders = {
        category.path: hit.id
        for category in categories[:MOST_PICTURED]
        for hit in service.look_up(Request(limit=1, labels=(("category", (category.path,)),))).hits
    }
    by_id = {card.id: card for card in cards(service.home.database.held(), [*leaders.values()])}
    return {path: by_id[leader] for path, leader in leaders.items() if leader in by_id}
