"""Turns the text of many products into postings, an array at a time.

Each distinct text is folded and cut once. From then on a token is a number, and
Python runs once for each distinct term instead of once for each occurrence.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from catalog.text import ATOM, HAN, fold, is_han
from indexer import terms
from indexer.arrays import Array, run_heads, spread, starts_of
from indexer.batch import FIELD_GAP, IMPACT_SCALE
from indexer.term_list import TermList, listed

SATURATION = 0.6  # BM25's k1
# What a word counts for each time a field repeats it. Sellers stuff titles with repeats.
REPEAT = 0.5
HAN_LENGTH = 0.3  # what a Chinese character adds to a text's length, in words

_FIELD_END = "\x00"
_BREAK = re.compile(rf"[,;(\[|]|(?<= )[-–](?= )|(?<=[{HAN}])[ /、】)]")
_TOKEN = re.compile(f"{ATOM.pattern}|{_FIELD_END}|{_BREAK.pattern}")
_LONGEST_ATOM = 60
# In English the head noun comes before these, and what follows them is not the product itself.
_ASIDES = frozenset({"for", "with", "fits", "compatible"})
_RAM_SIZES = frozenset(map(str, range(1, 25)))
_PHRASE_ENDERS = _ASIDES | {"in", "by", "and", "pc", "computer"}

_WEIGHT_BITS = 16
_WEIGHT_UNIT = 4096

Ints = NDArray[np.int64]
T = TypeVar("T", bound=Hashable)


class Field(NamedTuple):
    weight: float
    # Fixed rather than averaged, so that a product scores alike in any segment and any engine.
    usual_length: int
    length_penalty: float  # BM25's b
    is_name: bool = False
    is_heading: bool = False  # its words are those that spelling and suggestions draw on


class Postings(NamedTuple):
    """The arrays of the same names in `Batch`."""

    terms: TermList
    posting_counts: NDArray[np.int32]
    posting_rows: Array
    posting_impacts: NDArray[np.uint8]
    sequence: NDArray[np.int32]
    sequence_starts: Ints


class _Tokens(NamedTuple):
    """The atoms of the distinct texts, in reading order."""

    spellings: list[str]
    spelling: Ints  # place in `spellings`
    text: Ints  # which text it is in
    before_break: NDArray[np.bool_]  # punctuation or the end of the text comes next


def numbered(values: Iterable[T]) -> tuple[list[T], Ints]:
    """The distinct values as they first appear, and each value's place among them."""
    places: defaultdict[T, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, values), np.int64)
    return list(places), found


class Texts:
    """The text of one product after another. Each string is numbered as it comes."""

    def __init__(self) -> None:
        self.distinct: defaultdict[tuple[int, str], int] = defaultdict(count().__next__)
        self.distinct_keywords: defaultdict[str, int] = defaultdict(count().__next__)
        self.places: list[int] = []
        self.keyword_places: list[int] = []
        self.counts: list[int] = []  # by row
        self.keyword_counts: list[int] = []

    def add(self, texts: Sequence[tuple[int, str]], keywords: Sequence[str]) -> None:
        """Each text has its field's number. Keywords are ready-made terms."""
        self.places += map(self.distinct.__getitem__, texts)
        self.keyword_places += map(self.distinct_keywords.__getitem__, keywords)
        self.counts.append(len(texts))
        self.keyword_counts.append(len(keywords))


class _Uses(NamedTuple):
    """Each time that a product has one of the distinct texts."""

    text: Ints
    row: Ints

    def spread_over(self, items: Ints, lengths: Ints) -> tuple[Ints, Ints]:
        """Given each text's items end to end, each use's items, and how many those are."""
        own = lengths[self.text]
        return items.take(spread(starts_of(lengths)[self.text], own)), own


class _Collector:
    """Keeps each occurrence as one number: its term, then its row, then its weight.

    Sorting such numbers is far quicker than an argsort.
    """

    def __init__(self, uses: _Uses, text_weights: NDArray[np.float64], row_count: int) -> None:
        self.terms: list[str] = []
        self._uses = uses
        self._text_count = len(text_weights)
        self._row_bits = row_count.bit_length()
        units = np.clip(text_weights * _WEIGHT_UNIT, 1, 2**_WEIGHT_BITS - 1).astype(np.int64)
        self._low_bits = uses.row << _WEIGHT_BITS | units[uses.text]  # by use
        self._in_texts: list[tuple[Ints, Ints]] = []  # places in `terms`, and their texts
        self._in_rows: list[tuple[Ints, Ints]] = []

    def _placed(self, names: list[str], places: Ints) -> Ints:
        self.terms += names
        return places + (len(self.terms) - len(names))

    def add(self, names: list[str], places: Ints, texts: Ints) -> None:
        """Occurrences in these rising texts, as places in `names`."""
        self._in_texts.append((self._placed(names, places), texts))

    def add_coded(self, codes: Ints, name: Callable[[Ints], list[str]], texts: Ints) -> None:
        distinct, places = np.unique(codes, return_inverse=True)
        self.add(name(distinct), places, texts)

    def add_to_rows(self, names: list[str], places: Ints, rows: Ints) -> None:
        self._in_rows.append((self._placed(names, places), rows))

    def _keys(self, numbers: Ints) -> Iterator[Ints]:
        high_bits = numbers << self._row_bits + _WEIGHT_BITS
        for places, texts in self._in_texts:
            lengths = np.bincount(texts, minlength=self._text_count)
            keys, own = self._uses.spread_over(high_bits.take(places), lengths)
            keys |= self._low_bits.repeat(own)
            yield keys
        for places, rows in self._in_rows:
            yield high_bits.take(places) | rows << _WEIGHT_BITS | _WEIGHT_UNIT

    def postings(self, numbers: Ints) -> tuple[NDArray[np.int32], Array, NDArray[np.uint8]]:
        """Counts, rows and impacts, given the number that each of `terms` is to have."""
        keys = np.concatenate(list(self._keys(numbers)))
        keys.sort()
        is_first = run_heads(keys >> _WEIGHT_BITS)
        firsts, later = keys.compress(is_first), np.flatnonzero(~is_first)
        frequency = firsts.astype(np.uint16).astype(float)
        again = keys.take(later)
        # Equal keys are repeats within one field.
        counted = np.where(again == keys.take(later - 1), REPEAT, 1.0) * again.astype(np.uint16)
        np.add.at(frequency, later - np.arange(1, len(later) + 1), counted)
        frequency /= _WEIGHT_UNIT
        impacts = np.ceil(IMPACT_SCALE * frequency / (SATURATION + frequency)).astype(np.uint8)
        firsts >>= _WEIGHT_BITS
        last_row = 2**self._row_bits - 1
        rows = firsts.astype(np.min_scalar_type(last_row)) & last_row
        counts = np.bincount(firsts >> self._row_bits, minlength=numbers.max() + 1)
        return counts.astype(np.int32), rows, impacts


def make_postings(texts: Texts, fields: Sequence[Field], colours: Collection[str]) -> Postings:
    row_count, flat = len(texts.counts), list(texts.distinct)
    every_row = np.arange(row_count)
    uses = _Uses(np.array(texts.places, np.int64), every_row.repeat(texts.counts))
    text_field = np.array([field for field, _ in flat], np.int64)
    weight, usual, penalty, is_name, is_heading = np.array(fields, float)[text_field].T
    tokens = _cut([text for _, text in flat])
    lengths = np.bincount(tokens.text, minlength=len(flat))
    han = _per_token(tokens, is_han)
    words = lengths - (1 - HAN_LENGTH) * np.bincount(tokens.text[han], minlength=len(flat))
    # However short, a description must not outweigh a name.
    words = np.where(is_heading > 0, words, np.maximum(words, usual))
    found = _Collector(uses, weight / (1 - penalty + penalty * words / usual), row_count)

    stem_names, stem_of = numbered(map(terms.stem, tokens.spellings))
    stems, stem = np.array(stem_names, object), stem_of[tokens.spelling]
    found.add(stem_names, stem, tokens.text)  # first, so `stem` is also a place in `found.terms`

    def pair_names(codes: Ints) -> list[str]:
        left, right = np.divmod(codes, len(stems))
        return list(map(terms.pair, stems[left].tolist(), stems[right].tolist()))

    # Each token that has another before it in its text, and the code of the two together.
    follows = ~run_heads(tokens.text)
    pairs = np.roll(stem, 1) * len(stems) + stem
    found.add_coded(pairs[follows], pair_names, tokens.text[follows])

    written = (is_heading > 0)[tokens.text] & ~han & ~_small_sizes(tokens)
    found.add_coded(
        tokens.spelling[written],
        lambda codes: [terms.WRITTEN + tokens.spellings[code] for code in codes.tolist()],
        tokens.text[written],
    )

    # A Chinese head noun is told by its last two characters, and any other by its last atom.
    ends = (is_name > 0)[tokens.text] & _phrase_ends(tokens, han, colours)
    for chosen, codes, name in (
        (ends & ~han, stem, lambda codes: stems[codes].tolist()),
        (ends & han & follows, pairs, pair_names),
    ):
        found.add_coded(codes[chosen], _prefixed(name), tokens.text[chosen])

    keywords, keyword_rows = (
        np.array(texts.keyword_places, np.int64),
        every_row.repeat(texts.keyword_counts),
    )
    found.add_to_rows(list(texts.distinct_keywords), keywords, keyword_rows)
    name_start, named_rows = len(found.terms), uses.row[(is_name > 0)[uses.text]]
    found.add_to_rows([terms.NAME_START], np.zeros_like(named_rows), named_rows)

    term_list, numbers = listed(found.terms)
    sequence, own = uses.spread_over(
        *_sequence(numbers[stem], tokens.text, lengths, is_name > 0, int(numbers[name_start]))
    )
    row_starts = starts_of(own)[np.searchsorted(uses.row, np.arange(row_count + 1))]
    return Postings(term_list, *found.postings(numbers), sequence.astype(np.int32), row_starts)


def _prefixed(name: Callable[[Ints], list[str]]) -> Callable[[Ints], list[str]]:
    return lambda codes: [terms.PHRASE_END + term for term in name(codes)]


def _cut(texts: list[str]) -> _Tokens:
    ended = (fold(text).replace(_FIELD_END, " ") + _FIELD_END for text in texts)
    spellings, spelling = numbered(chain.from_iterable(map(_TOKEN.findall, ended)))
    is_atom = np.array(
        [len(s) <= _LONGEST_ATOM and (s[0].isalnum() or s == "+") for s in spellings], bool
    )[spelling]
    text = np.cumsum(spelling == spellings.index(_FIELD_END)) if texts else spelling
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
    before_text: Ints = np.maximum.accumulate((opened - opens) * run_heads(tokens.text))
    outside: NDArray[np.bool_] = ends & (opened == before_text)
    return outside


def _sequence(
    stem: Ints, text: Ints, lengths: Ints, is_name: NDArray[np.bool_], name_start: int
) -> tuple[Ints, Ints]:
    """All tokens, with a mark before each name and a gap after each text; and the new lengths."""
    extra = is_name + 1
    starts = starts_of(lengths + extra)
    sequence = np.full(starts[-1], FIELD_GAP, np.int64)
    sequence[starts[:-1][is_name]] = name_start
    sequence[np.arange(len(stem)) + (np.cumsum(extra) - 1)[text]] = stem
    return sequence, lengths + extra
