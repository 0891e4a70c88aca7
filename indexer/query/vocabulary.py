"""The catalogue's own words: what spelling, suggestions and the segmenter learn from."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import pairwise

from catalog.home import Home
from catalog.text import HAN_RUN, fold
from indexer import terms
from indexer.engine import View
from indexer.plan import EVERYTHING, Plan
from indexer.query.characters import characters
from indexer.query.close_words import CloseWords
from indexer.query.headings import Heading, HeadingIndex
from indexer.query.segmenter import Segmenter
from indexer.query.thesaurus import Thesaurus

MOST_WORDS = 200_000
MOST_HEADINGS = 20_000  # of brands, and of categories
_MOST_FOLLOWERS = 12
_COMMON_CHARACTERS = (
    "机手电色新装款套包子的大小品高水中式线男女白黑红蓝金无用家儿面一器华米荣版保护壳果星盒"
    "鞋衣书花茶车灯杯纸布风美国生宝时光气力多全超特精真智能网耳音视相食油酒奶肉香糖床桌椅"
)
_LETTERS = re.compile("[a-z]+")


class Vocabulary:
    """It may lag behind the index, so whatever it proposes is checked there before it is shown."""

    def __init__(self, view: View, thesaurus: Thesaurus, words: list[str], home: Home) -> None:
        self.view = view
        self.thesaurus = thesaurus
        self._operators_words = words
        self._home = home
        self._followers: dict[str, str] = {}

    @cached_property
    def headings(self) -> list[Heading]:
        plan = Plan(
            match=EVERYTHING, facets=("brand", "category"), facet_size=MOST_HEADINGS, limit=0
        )
        facets = self.view.run(plan).facets
        return [Heading(field, *counted) for field, values in facets.items() for counted in values]

    @cached_property
    def heading_index(self) -> HeadingIndex:
        return HeadingIndex(self.headings, self._home.titles.brands)

    def labels(self, column: str) -> list[str]:
        plan = Plan(match=EVERYTHING, facets=(column,), facet_size=MOST_HEADINGS, limit=0)
        return [label for label, _ in self.view.run(plan).facets.get(column, [])]

    @cached_property
    def chinese_words(self) -> set[str]:
        named = [*self._operators_words, *(heading.name for heading in self.headings)]
        runs = {run for name in named for run in HAN_RUN.findall(fold(name)) if len(run) > 1}
        return runs | self.thesaurus.chinese_words

    @cached_property
    def has_chinese(self) -> bool:
        """Pinyin is looked for only in a catalogue that has some of the commonest characters."""
        return any(self.view.frequencies(list(_COMMON_CHARACTERS)))

    @cached_property
    def taught_pairs(self) -> dict[str, set[str]]:
        """What follows each character in a brand, a category, a synonym or the operator's words."""
        following = defaultdict(set)
        for word in self.chinese_words:
            for left, right in pairwise(word):
                following[left].add(right)
        return dict(following)

    @cached_property
    def words_by_sound(self) -> dict[str, list[str]]:
        by_sound = defaultdict(list)
        for word in sorted(self.chinese_words):
            by_sound[characters().sounds(word)].append(word)
        return dict(by_sound)

    @cached_property
    def sizes_by_opening(self) -> dict[str, set[int]]:
        """How long the words are that start with each two sounds."""
        sizes = defaultdict(set)
        for sounds in self.words_by_sound:
            sizes[sounds[:2]].add(len(sounds))
        return dict(sizes)

    def followers(self, character: str) -> str:
        """The characters that most often come next."""
        if character not in self._followers:
            found = self.view.complete(terms.pair(character, ""), _MOST_FOLLOWERS)
            self._followers[character] = "".join([term[-1] for term, _ in found])
        return self._followers[character]

    def warm(self) -> None:
        """Loads now what the first query in Chinese, or with a typo, would have to wait for."""
        _ = self.close_words, self.heading_index
        if self.has_chinese:
            _ = self.sizes_by_opening, self.taught_pairs
            self.segmenter.parts(_COMMON_CHARACTERS[:3])

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self._home.path, self.chinese_words)

    @cached_property
    def latin_words(self) -> dict[str, int]:
        """How many products have each word in a name, a brand or a category, commonest first."""
        found = self.view.complete(terms.WRITTEN, MOST_WORDS)
        words = {
            word: products
            for term, products in found
            if _LETTERS.fullmatch(word := term.removeprefix(terms.WRITTEN))
        }
        return words | {word: 1 for word in self.thesaurus.latin_words if word not in words}

    @cached_property
    def close_words(self) -> CloseWords:
        return CloseWords(self.latin_words)
