"""Proposes what a query that finds nothing may have meant, from the catalogue's own words."""

import math
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalog.text import is_han
from indexer.query import pinyin
from indexer.query.characters import characters
from indexer.query.frequencies import Frequencies
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import Group, Token
from indexer.terms import pair, stem

MOST_CORRECTED_WORDS = 6
_SHORTEST_CORRECTED = 3
_SHORTEST_WITH_TWO_EDITS = 6
_CANDIDATES = 3
# Scores are natural logarithms of odds.
_EDIT = 4.5
_FIRST_LETTER = 2.0
_BESIDE_NEIGHBOUR = 3.0
_PINYIN = 6.0


class Edit(NamedTuple):
    score: float
    start: int
    end: int
    text: str


class Proposals(NamedTuple):
    # For each word that no product has, what it may be, likeliest first.
    needed: list[list[Edit]]
    # Changes to words that exist, which are right only if they make the query find something.
    possible: list[Edit]


def apply(query: str, edits: list[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
        query = query[: edit.start] + edit.text + query[edit.end :]
    return query


class Speller:
    def __init__(self, vocabulary: Vocabulary, frequencies: Frequencies) -> None:
        self._vocabulary = vocabulary
        self._df = frequencies

    def propose(self, groups: list[Group], unfinished: bool = False) -> Proposals:
        """With `unfinished`, the last word may be pinyin that is still being typed."""
        tokens = [token for group in groups for token in group.tokens]
        # The letters of a model code are never changed: `k70` is not `x70`.
        words = [
            group
            for group in groups
            if len(group.tokens) == 1 and (t := group.tokens[0].text).isascii() and t.isalpha()
        ]
        needed, possible = [], list(self._chinese(tokens, groups))
        unknown = [group for group in words if not group.is_known]
        for group in (unknown or words)[:MOST_CORRECTED_WORDS]:
            at = tokens.index(group.tokens[0])
            edits = list(self._latin(tokens, at, group.is_known))
            edits += self._pinyin(group.tokens, unfinished and group is groups[-1])
            if group.is_known:
                possible += edits
            elif edits:
                needed.append(nlargest(_CANDIDATES, edits))
        # `hua wei` is one word, typed a syllable at a time.
        spaced = [group.tokens[0] for group in words]
        if len(spaced) > 1 and tokens.index(spaced[-1]) - tokens.index(spaced[0]) < len(spaced):
            possible += self._pinyin(spaced, unfinished)
        return Proposals(needed, nlargest(_CANDIDATES, possible))

    def _latin(self, tokens: list[Token], at: int, is_known: bool) -> Iterator[Edit]:
        token, df = tokens[at], self._df
        size = len(token.text)
        if size < _SHORTEST_CORRECTED + is_known:
            return
        most_edits = 2 if size >= _SHORTEST_WITH_TWO_EDITS and not is_known else 1
        by_length, products = self._vocabulary.latin_words_by_length, self._vocabulary.latin_words
        close = [
            (word, edits)
            for length in range(max(3, size - most_edits), size + most_edits + 1)
            for word, edits, _ in process.extract(
                token.text,
                by_length.get(length, []),
                scorer=OSA.distance,
                score_cutoff=most_edits,
                limit=10,
            )
            if stem(word) != token.stem
        ]
        for word, edits in close:
            beside = sum(df[term] > 0 for term in _neighbours(tokens, at, stem(word)))
            if not beside and (is_known or size == _SHORTEST_CORRECTED):
                continue
            score = math.log(products[word]) + _BESIDE_NEIGHBOUR * beside - _EDIT * edits
            score -= _FIRST_LETTER * (word[0] != token.text[0])
            # Letters swapped or doubled are the commonest slips.
            score += 1.5 * (set(word) == set(token.text))
            yield Edit(score, token.start, token.end, word)
        if not is_known:
            yield from self._run_together(token)

    def _run_together(self, token: Token) -> Iterator[Edit]:
        products = self._vocabulary.latin_words
        for cut in range(3, len(token.text) - 2):
            left, right = token.text[:cut], token.text[cut:]
            if rarer := min(products.get(left, 0), products.get(right, 0)):
                score = math.log(rarer) - 1.5 * _EDIT
                yield Edit(score, token.start, token.end, f"{left} {right}")

    def _pinyin(self, tokens: list[Token], unfinished: bool) -> Iterator[Edit]:
        if not self._vocabulary.has_chinese:
            return
        letters = "".join(token.text for token in tokens)
        found = pinyin.decode(letters, self._vocabulary, self._df, unfinished=unfinished)
        for rank, text in enumerate(found[:_CANDIDATES]):
            # One syllable could be anything, so a Latin word that is close goes first.
            score = (_PINYIN if len(text) > 1 else -_EDIT) - rank
            yield Edit(score, tokens[0].start, tokens[-1].end, text)

    def _chinese(self, tokens: list[Token], groups: list[Group]) -> Iterator[Edit]:
        """One character replaced by another that fits its neighbours far better."""
        df, taught = self._df, self._vocabulary.taught_pairs
        settled = {
            token
            for group in groups
            if group.is_known and len(group.tokens) > 1
            for token in group.tokens
        }
        suspects = [at for at, t in enumerate(tokens) if is_han(t.text) and t not in settled]
        for at in suspects[: 2 * MOST_CORRECTED_WORDS]:
            token = tokens[at]
            slips = characters().confusable(token.text)
            fits = {char: _neighbours(tokens, at, char, chinese=True) for char in slips}
            df.fetch([term for own in fits.values() for term in own])
            typed = max([df[t] for t in _neighbours(tokens, at, token.text, chinese=True)] or [0])
            for char, own in fits.items():
                counts = [df[term] + 3 * (term[2] in taught.get(term[0], ())) for term in own]
                if counts and max(counts) > 3 * typed:
                    score = sum(map(math.log1p, counts)) + 2 * math.log(slips[char])
                    yield Edit(score, token.start, token.end, char)


def _neighbours(tokens: list[Token], at: int, middle: str, chinese: bool = False) -> list[str]:
    """The pairs that `middle` would make in place of a token."""
    before = [t for t in tokens[max(at - 1, 0) : at] if not chinese or is_han(t.text)]
    after = [t for t in tokens[at + 1 : at + 2] if not chinese or is_han(t.text)]
    return [pair(t.stem, middle) for t in before] + [pair(middle, t.stem) for t in after]
