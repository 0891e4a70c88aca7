"""What products are filtered, sorted and counted by."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import TypeVar

import numpy as np

from catalog.home import Home
from catalog.indexable import Indexable
from catalog.money import comparable
from catalog.text import tidy
from indexer import terms
from indexer.arrays import Rows
from indexer.batch import LabelColumn, NumberColumn
from indexer.postings import numbered

MOST_CATEGORY_LEVELS = 8

T = TypeVar("T")


@lru_cache(maxsize=20_000)
def category_paths(category: str) -> tuple[str, ...]:
    """`A > B` is in the categories `A` and `A > B`."""
    parts = [part for part in map(tidy, category.split(">")) if part][:MOST_CATEGORY_LEVELS]
    return tuple(" > ".join(parts[: depth + 1]) for depth in range(len(parts)))


class Columns:
    def __init__(self, home: Home) -> None:
        self._settings = home.settings
        self._attributes = home.verticals.attributes
        # By name, and then by row.
        self._numbers: defaultdict[str, dict[int, Sequence[float]]] = defaultdict(dict)
        self._labels: defaultdict[str, dict[int, Sequence[str]]] = defaultdict(dict)

    def add(self, row: int, product: Indexable, vertical: str | None) -> None:
        numbers, labels = self._numbers, self._labels
        numbers["created"][row] = (product.created_at,)
        numbers["updated"][row] = (product.updated_at,)
        for stated, price in product.prices.items():
            currency, amount = comparable(price, stated, self._settings)
            prices = numbers[terms.PRICE_COLUMN + currency]
            prices[row] = (min(amount, *prices[row]),) if row in prices else (amount,)
        if product.brand:
            labels["brand"][row] = (product.brand,)
        if product.other_categories:
            categories = filter(None, (product.category, *product.other_categories))
            labels["category"][row] = [*dict.fromkeys(chain(*map(category_paths, categories)))]
        elif product.category:
            labels["category"][row] = category_paths(product.category)
        labels["source"][row] = product.sources
        if product.in_stock:
            labels["stock"][row] = ("true",)
        if product.attributes:
            self._add_attributes(row, product)
        if vertical:
            labels["vertical"][row] = (vertical,)

    def _add_attributes(self, row: int, product: Indexable) -> None:
        for key, held in product.attributes.items():
            attribute = self._attributes.get(key)
            is_date = attribute is not None and attribute.kind == "date"
            for value in held if isinstance(held, list) else (held,):
                if is_date:
                    digits = str(value).replace("-", "").ljust(8, "0")
                    _include(self._numbers["released"], row, int(digits))
                if isinstance(value, bool):
                    _include(self._labels[key], row, "true" if value else "false")
                elif isinstance(value, str):
                    _include(self._labels[key], row, value[:4] if is_date else value)
                else:
                    _include(self._numbers[key], row, value)

    def numbers(self) -> dict[str, NumberColumn]:
        return {
            name: NumberColumn(_rows(column), np.fromiter(chain(*column.values()), np.float64))
            for name, column in self._numbers.items()
        }

    def labels(self) -> dict[str, LabelColumn]:
        columns = {}
        for name, column in self._labels.items():
            labels, codes = numbered(chain(*column.values()))
            columns[name] = LabelColumn(_rows(column), codes.astype(np.int32), labels)
        return columns


def _include(column: dict[int, Sequence[T]], row: int, value: T) -> None:
    if value not in (held := column.get(row, ())):
        column[row] = (*held, value)


def _rows(column: dict[int, Sequence[T]]) -> Rows:
    """A row for each value."""
    return np.fromiter(column, np.int32).repeat(np.fromiter(map(len, column.values()), np.intp))
