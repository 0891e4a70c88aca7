"""How many products hold each term, remembered for as long as the index stays the same."""

import math
from collections.abc import Iterable
from itertools import filterfalse

from indexer.engine import View

_MOST_REMEMBERED = 100_000


class Frequencies(dict[str, int]):
    def __init__(self, view: View) -> None:
        self.view = view
        self._size = view.size

    def __missing__(self, term: str) -> int:
        self[term] = found = self.view.frequencies([term])[0]
        return found

    def fetch(self, wanted: Iterable[str]) -> None:
        """Looks many terms up in one call, which is far cheaper than one call each."""
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        if missing := list(filterfalse(self.__contains__, wanted)):
            self.update(zip(missing, self.view.frequencies(missing), strict=True))

    def idf(self, term: str) -> float:
        return self.idf_of(self[term])

    def idf_of(self, products: int) -> float:
        # A small catalogue is treated as part of a larger one, where no word is in every product.
        return math.log(1 + (self._size + 20) / (min(products, self._size) + 1))
