"""Which links are worth following first, and which families of URLs are traps."""

import re
from collections import Counter
from typing import TypeVar

from catalog.frontier import KNOWN, CrawlState
from catalog.pages import PageRecord
from crawler.links import Link
from crawler.shapes import Shape, shape_of

K = TypeVar("K")

# The `barren` of a page that a sitemap lists. A sitemap is finite, so it is never a trap.
LISTED = -1
# A chain of this many pages that show nothing new is followed no further.
MOST_BARREN = 6
# Fruitless pages that a family may cost before it is parked.
_ALLOWANCE = 40
_FILTERED_ALLOWANCE = 30
_FIRST_ALLOWANCE = 400  # until the site has yielded a product
# What a page that showed something new earns its family, and how much can be saved up.
_REWARD, _MOST_SAVED = 3, 60
_PROOF = 20  # fetches after which a shape with no product is known to be barren
_MOST_REMEMBERED = 4000
_WORD = re.compile(r"[^\W\d_]{2,12}")


class Focus:
    """Learns from each fetched page. Yields last in `state`; waste is counted for one run."""

    def __init__(self, state: CrawlState) -> None:
        self._shapes = state.shapes
        self._words = state.words
        self.has_products = any(products for _, products in state.shapes.values())
        self._waste: dict[int, int] = {}
        self._parked: set[int] = set()
        self._shifts: Counter[int] = Counter()
        self._revived: set[int] = set()

    def turn(self, shape: Shape, link: Link, barren: int, *, bonus: int) -> int:
        known = [self._words[word] for word in _words_of(link.anchor) if word in self._words]
        by_words = sum(map(_yield, known)) / len(known) if known else _yield((0, 0))
        return (
            self._shape_turn(shape.key)
            - round(200 * by_words)
            - bonus
            + 150 * shape.is_aside
            + 60 * min(shape.filters, 4)
            + 30 * barren
        )

    def yields_products(self, shape: int) -> bool:
        fetched, products = self._shapes.get(shape, (0, 0))
        return products * _PROOF >= fetched > 0

    def is_promising(self, shape: int, *, is_card: bool) -> bool:
        is_untried = self._shapes.get(shape, (0, 0))[0] < _PROOF
        return self.yields_products(shape) or (is_card and is_untried)

    def admit(self, page: PageRecord) -> bool:
        """Whether to fetch a queued page or park it. It counts as waste until it is rewarded."""
        if self.parks(page):
            return False
        if page.turn > KNOWN and page.barren != LISTED:
            self._waste[page.family] = self._waste.get(page.family, 0) + 1
        return True

    def parks(self, page: PageRecord) -> bool:
        """Whether the page must wait until its family is rewarded."""
        waste = self._waste.get(page.family, 0)
        is_exempt = page.turn <= KNOWN or page.barren == LISTED or self.yields_products(page.shape)
        if is_exempt or waste < _FILTERED_ALLOWANCE:
            return False
        allowance = _ALLOWANCE if self.has_products else _FIRST_ALLOWANCE
        if waste < allowance and not shape_of(page.url).filters:
            return False
        self._parked.add(page.family)
        return True

    def learn(self, page: PageRecord, *, is_product: bool) -> None:
        """From a page's first fetch."""
        before = self._shape_turn(page.shape)
        _count(self._shapes, page.shape, is_product)
        self._shifts[page.shape] += self._shape_turn(page.shape) - before
        for word in _words_of(page.anchors):
            _count(self._words, word, is_product)
        self.has_products |= is_product

    def reward(self, family: int, *, is_indirect: bool = False) -> None:
        """One of the family's pages showed something new, or led to a page that did."""
        earned = 1 if is_indirect else _REWARD
        self._waste[family] = max(self._waste.get(family, 0) - earned, -_MOST_SAVED)
        if family in self._parked:
            self._parked.remove(family)
            self._revived.add(family)

    def take_shifts(self) -> dict[int, int]:
        """How far each shape's turn has moved since the last call."""
        shifts, self._shifts = self._shifts, Counter()
        return {shape: shift for shape, shift in shifts.items() if shift}

    def take_revived(self) -> set[int]:
        """The parked families that have been rewarded since the last call."""
        revived, self._revived = self._revived, set()
        return revived

    def _shape_turn(self, shape: int) -> int:
        # In coarse steps, since each change moves every waiting link of that shape.
        return -200 * round(3 * _yield(self._shapes.get(shape, (0, 0))))


def _yield(counts: tuple[int, int]) -> float:
    """The share of products, which starts at a third for what has not been tried."""
    fetched, products = counts
    return (products + 1) / (fetched + 3)


def _count(table: dict[K, tuple[int, int]], key: K, is_product: bool) -> None:
    if key not in table and len(table) >= _MOST_REMEMBERED:
        for rare in sorted(table, key=table.__getitem__)[: _MOST_REMEMBERED // 2]:
            del table[rare]
    fetched, products = table.get(key, (0, 0))
    table[key] = (fetched + 1, products + is_product)


def _words_of(anchor: str) -> list[str]:
    return _WORD.findall(anchor[:40].lower())[:3]
