"""Products side by side."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from catalog.text import fold, squeeze
from webapp.parameters import SPEC_PREFIX
from webapp.product import Product, find_product
from webapp.service import SearchService


class ComparedField(msgspec.Struct):
    field: Annotated[str, Meta(description="`brand`, an attribute's key, or `spec.LABEL`.")]
    values: Annotated[list[Any], Meta(description="One for each product; null if unknown.")]
    differs: bool


class Comparison(msgspec.Struct):
    products: list[Product]
    attributes: list[ComparedField]
    specs: Annotated[list[ComparedField], Meta(description="Those that no attribute stands for.")]


def compare(service: SearchService, ids: Sequence[int]) -> Comparison:
    """Leaves out products that no longer exist, since links to a comparison outlive them."""
    found = {product.id: product for each in ids if (product := find_product(service, each))}
    products = list(found.values())
    columns = {"brand": [product.brand for product in products]} | {
        key: [product.attributes.get(key) for product in products]
        for key in service.home.verticals.attributes
    }
    specs: dict[str, tuple[str, list[str | None]]] = {}
    for place, product in enumerate(products):
        for spec in (spec for group in product.specs for spec in group.specs if not spec.attribute):
            _, values = specs.setdefault(squeeze(spec.label), (spec.label, [None] * len(products)))
            values[place] = values[place] or spec.value
    return Comparison(
        products,
        [_compared(key, values) for key, values in columns.items() if _any_known(values)],
        [_compared(SPEC_PREFIX + label, values) for label, values in specs.values()],
    )


def _any_known(values: Sequence[object]) -> bool:
    return any(value is not None for value in values)


def _compared(field: str, values: Sequence[object]) -> ComparedField:
    meanings = ["".join(fold(each).split()) if isinstance(each, str) else each for each in values]
    return ComparedField(field, list(values), any(each != meanings[0] for each in meanings))
