"""The queries of a benchmark. Tune on one half of them, and report on the other."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple
from zlib import crc32

from benchmarks.corpus import read_lines
from catalog.errors import UserError
from catalog.home import Home
from catalog.text import HAN_RUN, atoms, is_han
from indexer.query.segmenter import Segmenter
from indexer.results import Request
from indexer.searcher import Searcher

Half = Literal["tuning", "reporting"]
HALVES: tuple[Half, Half] = ("tuning", "reporting")
FACETS = ("brand", "category")
PAGE = 10
RARE = "long rare"
PRICES = (100, 1000)  # the filter's bounds, in the catalogue's commonest currency

_LONG_WORDS = 3  # a Han character is half a word


class Workload(NamedTuple):
    common: list[str]  # products with every word fill the page
    words: list[str]  # the last word of a query, if that does; these match the most products
    rare: list[str]  # long, and partial matches must fill the page
    prefixes: list[str]  # as they stand part-way through typing
    # Those of `common` and `words` whose page, under the price filter, takes partial matches.
    thinned: set[str]

    def classes(self) -> dict[str, list[str]]:
        return {"common": self.common, "one word": self.words, RARE: self.rare}

    def needs_filling(self, title: str, query: str, by_price: bool) -> bool:
        return title == RARE or (by_price and query in self.thinned)


def read_queries(files: Iterable[Path], half: Half, count: int) -> list[str]:
    """A query's text decides its half, so that no choice of files or count can mix the two."""
    lines = {line.strip() for path in files for line in read_lines(path)}
    queries = sorted(line for line in lines if HALVES[crc32(line.encode()) % 2] == half)
    return Random(0).sample(queries, min(count, len(queries)))


def divide(queries: Sequence[str], searcher: Searcher, home: Home) -> Workload:
    """Short queries that find little are in no class."""
    segmenter = Segmenter(home.path, ())

    @cache
    def fills_page(query: str) -> bool:
        with suppress(UserError):
            return searcher.search(Request(query=query, limit=0, correct=False)).total >= PAGE
        return False

    random, workload = Random(0), Workload([], [], [], [], set())
    last_words = [spaced(query, segmenter).split()[-1] for query in queries]
    for query, last in zip(queries, last_words, strict=True):
        if fills_page(query):
            workload.common.append(query)
        elif sum(0.5 if is_han(atom) else 1 for atom in atoms(query)) >= _LONG_WORDS:
            workload.rare.append(query)
        if len(last) > 1 and fills_page(last):
            workload.words.append(last)
        workload.prefixes.append(query[: random.randint(1, min(len(query), 8))])
    for query in {*workload.common, *workload.words}:
        request = Request(query=query, ranges=(("price", *PRICES),), correct=False)
        if any(hit.partial for hit in searcher.search(request).hits):
            workload.thinned.add(query)
    return workload


def spaced(query: str, segmenter: Segmenter) -> str:
    """With spaces between its Chinese words."""
    return HAN_RUN.sub(lambda run: f" {' '.join(segmenter.cut(run[0]))} ", query)
