"""Turns the text of many products into postings, an array at a time.

All the text is folded and cut in one pass. From then on a token is a number, and Python runs once
for each distinct term instead of once for each occurrence.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalog.text import ATOM, HAN, fold, is_han
from indexer import terms
from indexer.batch import FIELD_GAP, IMPACT_SCALE

SATURATION = 0.6  # BM25's k1
# What a word counts for each time a field repeats it. Sellers stuff titles with repeats.
REPEAT = 0.5
HAN_LENGTH = 0.5  # what a Chinese character adds to a text's length, in words

_FIELD_END = "\x00"
_BREAK = re.compile(rf"[,;(\[|]|(?<= )[-–](?= )|(?<=[{HAN}])[ /、】)]")
_TOKEN = re.compile(f"{ATOM.pattern}|{_FIELD_END}|{_BREAK.pattern}")
_LONGEST_ATOM = 60
# In English the head noun comes before these, and what follows them is not the product itself.
_ASIDES = frozenset({"for", "with", "fits", "compatible"})
_RAM_SIZES = frozenset(map(str, range(1, 25)))
_PHRASE_ENDERS = _ASIDES | {"in", "by", "and", "pc", "computer"}

Ints = NDArray[np.int64]


class Field(NamedTuple):
    weight: float
    # Fixed rather than averaged, so that a product scores alike in any segment and any engine.
    usual_length: int
    length_penalty: float  # BM25's b
    is_name: bool = False
    is_heading: bool = False  # its words are those that spelling and suggestions draw on


class Postings(NamedTuple):
    """The arrays of the same names in `Batch`."""

    terms: list[str]
    posting_terms: NDArray[np.int32]
    posting_rows: NDArray[np.int32]
    posting_impacts: NDArray[np.uint8]
    sequence: NDArray[np.int32]
    sequence_starts: Ints


class _Tokens(NamedTuple):
    """The atoms of all texts, in reading order."""

    spellings: list[str]
    spelling: Ints  # place in `spellings`
    text: Ints  # which text it is in
    before_break: NDArray[np.bool_]  # punctuation or the end of the text comes next


class _Collector:
    def __init__(self) -> None:
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._found: list[tuple[Ints, Ints, NDArray[np.float64]]] = []

    def number_all(self, texts: Sequence[str]) -> Ints:
        return np.fromiter(map(self.numbers.__getitem__, texts), np.int64, len(texts))

    def add(self, numbers: Ints, rows: Ints, weights: NDArray[np.float64]) -> None:
        self._found.append((numbers, rows, weights))

    def add_named(
        self,
        codes: Ints,
        name: Callable[[Ints], list[str]],
        rows: Ints,
        weights: NDArray[np.float64],
    ) -> None:
        distinct, places = np.unique(codes, return_inverse=True)
        self.add(self.number_all(name(distinct))[places], rows, weights)

    def postings(self, row_count: int) -> tuple[Ints, Ints, NDArray[np.uint8]]:
        numbers, rows, weights = (np.concatenate(part) for part in zip(*self._found, strict=True))
        # The weight rides in the low bits, since sorting values is far quicker than an argsort.
        keys = (numbers * row_count + rows) << 16 | np.clip(weights * 4096, 1, 65535).astype(int)
        keys.sort()
        posting = keys >> 16
        firsts = np.flatnonzero(np.diff(posting, prepend=-1))
        # Equal keys are repeats within one field.
        counted = np.where(np.diff(keys, prepend=-1) == 0, REPEAT, 1.0) * (keys & 65535)
        frequency = np.add.reduceat(counted, firsts) / 4096
        impacts = np.ceil(IMPACT_SCALE * frequency / (SATURATION + frequency)).astype(np.uint8)
        numbers, rows = np.divmod(posting[firsts], max(row_count, 1))
        return numbers, rows, impacts


def make_postings(
    texts: Sequence[Sequence[tuple[int, str]]],
    fields: Sequence[Field],
    keywords: Sequence[Sequence[str]],
    colours: Collection[str],
) -> Postings:
    """Each product has `texts`, as a place in `fields` and a string, and ready-made `keywords`."""
    row_count = len(texts)
    flat = list(chain.from_iterable(texts))
    text_row = np.repeat(np.arange(row_count), [len(own) for own in texts])
    text_field = np.array([field for field, _ in flat], np.int64)
    weight, usual, penalty, is_name, is_heading = np.array(fields, float)[text_field].T
    tokens = _cut([text for _, text in flat])
    lengths = np.bincount(tokens.text, minlength=len(flat))
    han = _per_token(tokens, is_han)
    words = lengths - (1 - HAN_LENGTH) * np.bincount(tokens.text[han], minlength=len(flat))
    # However short, a description must not outweigh a name.
    words = np.where(is_heading > 0, words, np.maximum(words, usual))
    weights = (weight / (1 - penalty + penalty * words / usual))[tokens.text]
    rows = text_row[tokens.text]

    found = _Collector()
    name_start = found.numbers[terms.NAME_START]
    stem = found.number_all([terms.stem(spelling) for spelling in tokens.spellings])[
        tokens.spelling
    ]
    stems = np.array(list(found.numbers), object)
    found.add(stem, rows, weights)

    def pair_names(codes: Ints) -> list[str]:
        left, right = np.divmod(codes, len(stems))
        return list(map(terms.pair, stems[left].tolist(), stems[right].tolist()))

    # Each token that has another before it in its text, and the code of the two together.
    follows = np.diff(tokens.text, prepend=-1) == 0
    pairs = np.roll(stem, 1) * len(stems) + stem
    found.add_named(pairs[follows], pair_names, rows[follows], weights[follows])

    written = (is_heading > 0)[tokens.text] & ~han & ~_small_sizes(tokens)
    found.add_named(
        tokens.spelling[written],
        lambda codes: [terms.WRITTEN + tokens.spellings[code] for code in codes.tolist()],
        rows[written],
        weights[written],
    )

    # A Chinese head noun is told by its last two characters, and any other by its last atom.
    ends = (is_name > 0)[tokens.text] & _phrase_ends(tokens, han, colours)
    for chosen, codes, name in (
        (ends & ~han, stem, lambda codes: stems[codes].tolist()),
        (ends & han & follows, pairs, pair_names),
    ):
        found.add_named(codes[chosen], _prefixed(name), rows[chosen], weights[chosen])

    keyword_rows = np.repeat(np.arange(row_count), [len(own) for own in keywords])
    all_keywords = found.number_all(list(chain.from_iterable(keywords)))
    found.add(all_keywords, keyword_rows, np.ones(len(keyword_rows)))
    named_rows = text_row[is_name > 0]
    found.add(np.full(len(named_rows), name_start), named_rows, np.ones(len(named_rows)))

    numbers, posting_rows, impacts = found.postings(row_count)
    sequence, text_starts = _sequence(stem, tokens.text, lengths, is_name > 0, name_start)
    return Postings(
        list(found.numbers),
        numbers.astype(np.int32),
        posting_rows.astype(np.int32),
        impacts,
        sequence,
        text_starts[np.searchsorted(text_row, np.arange(row_count + 1))],
    )


def _prefixed(name: Callable[[Ints], list[str]]) -> Callable[[Ints], list[str]]:
    return lambda codes: [terms.PHRASE_END + term for term in name(codes)]


def _cut(texts: list[str]) -> _Tokens:
    joined = "".join([fold(text).replace(_FIELD_END, " ") + _FIELD_END for text in texts])
    pieces = _TOKEN.findall(joined)
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    field_end = numbers[_FIELD_END]
    spelling = np.fromiter(map(numbers.__getitem__, pieces), np.int64, len(pieces))
    spellings = list(numbers)
    is_atom = np.array(
        [len(s) <= _LONGEST_ATOM and (s[0].isalnum() or s == "+") for s in spellings]
    )[spelling]
    text = np.cumsum(spelling == field_end)
    return _Tokens(spellings, spelling[is_atom], text[is_atom], ~np.roll(is_atom, -1)[is_atom])


def _per_token(tokens: _Tokens, test: Callable[[str], bool]) -> NDArray[np.bool_]:
    return np.fromiter(map(test, tokens.spellings), bool, len(tokens.spellings))[tokens.spelling]


def _small_sizes(tokens: _Tokens) -> NDArray[np.bool_]:
    """The numbers of `16GB` and `5G`, which a shopper who types `iphone 16` does not mean."""
    is_small = _per_token(tokens, lambda s: s in _RAM_SIZES)
    is_unit = _per_token(tokens, ("g", "gb", "tb").__contains__)
    return is_small & np.roll(is_unit, -1) & ~tokens.before_break


def _phrase_ends(
    tokens: _Tokens, han: NDArray[np.bool_], colours: Collection[str]
) -> NDArray[np.bool_]:
    ender = _per_token(tokens, lambda s: s in _PHRASE_ENDERS or s in colours or s[0].isdigit())
    ends = tokens.before_break | np.roll(ender, -1) | (han != np.roll(han, -1))
    # How many asides have opened so far in each token's own text.
    opens = _per_token(tokens, _ASIDES.__contains__)
    opened = np.cumsum(opens)
    before_text: Ints = (opened - opens)[np.searchsorted(tokens.text, tokens.text)]
    outside: NDArray[np.bool_] = ends & (opened == before_text)
    return outside


def _sequence(
    stem: Ints, text: Ints, lengths: Ints, is_name: NDArray[np.bool_], name_start: int
) -> tuple[NDArray[np.int32], Ints]:
    """All tokens, with a mark before each name and a gap after each text; and where texts start."""
    extra = is_name + 1
    starts = np.concatenate([[0], np.cumsum(lengths + extra)])
    sequence = np.full(starts[-1], FIELD_GAP, np.int32)
    sequence[starts[:-1][is_name]] = name_start
    sequence[np.arange(len(stem)) + (np.cumsum(extra) - 1)[text]] = stem
    return sequence, starts
