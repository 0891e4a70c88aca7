"""Proposes what a query that finds nothing may have meant, from the catalogue's own words."""

import math
from collections.abc import Iterator
from heapq import nlargest
from typing import NamedTuple

from catalog.text import is_han
from indexer.query import pinyin
from indexer.query.chinese_spelling import ChineseSpeller
from indexer.query.cutting import Token
from indexer.query.edits import Edit
from indexer.query.frequencies import Frequencies
from indexer.query.probes import matching
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import Group
from indexer.terms import pair, stem

MOST_CORRECTED_WORDS = 6
_SHORTEST_CORRECTED = 3
_SHORTEST_WITH_TWO_EDITS = 6
_CANDIDATES = 3
_LONGEST_CODE_LETTERS = 3
_MOST_RARER = 10  # a word that products have is no slip for one that far fewer have
_MOST_WITH_INITIALS = 4  # words of a query; any letters are the initials of something
# Scores are natural logarithms of odds.
_EDIT = 4.5
_FIRST_LETTER = 2.0
_BESIDE_NEIGHBOUR = 3.0
_PINYIN = 6.0


class Proposals(NamedTuple):
    # For each word that no product has, what it may be, likeliest first.
    needed: list[list[Edit]]
    # Changes to words that exist, which are right only if they make the query find something.
    possible: list[Edit]


class Speller:
    def __init__(self, vocabulary: Vocabulary, frequencies: Frequencies) -> None:
        self._vocabulary = vocabulary
        self._df = frequencies

    def propose(self, groups: list[Group], unfinished: bool = False) -> Proposals:
        """With `unfinished`, the last word may be still being typed."""
        tokens = [token for group in groups for token in group.tokens]
        words = [group for group in groups if _is_latin_word(group, tokens)]
        unknown = [group for group in words if not group.is_known]
        is_begun = unfinished and bool(tokens) and tokens[-1].text.isascii()
        unsettled = [*unknown, *groups[-1:]] if is_begun else unknown

        has_characters, view = any(is_han(token.text) for token in tokens), self._df.view
        needed: list[list[Edit]] = []
        possible = ChineseSpeller(self._vocabulary, self._df).propose(groups, unsettled)
        rest_matches = bool(unknown) and matching(view, groups, unsettled) is not None
        for group in (unknown or words)[:MOST_CORRECTED_WORDS]:
            is_decisive = rest_matches
            if group.is_known:
                is_decisive = matching(view, groups, [group, *unsettled]) is not None
            if group.is_known and not is_decisive:
                continue
            edits = list(self._latin(tokens, tokens.index(group.tokens[0]), group.is_known))
            # Whoever types characters has an input method, and means a product's letters as such.
            if is_decisive and not (has_characters and group.is_known):
                is_last = unfinished and group is groups[-1]
                is_short = len(groups) <= (2 if has_characters else _MOST_WITH_INITIALS)
                initials = is_short and (len(words) == 1 or not group.is_known)
                edits += self._pinyin(group.tokens, is_last, initials)
            if group.is_known:
                possible += edits
            elif edits:
                needed.append(nlargest(_CANDIDATES, edits))
        # `hua wei` is one word, typed a syllable at a time.
        spaced = [group.tokens[0] for group in words]
        if (
            len(spaced) > 1
            and self._vocabulary.has_chinese
            and tokens.index(spaced[-1]) - tokens.index(spaced[0]) < len(spaced)
            and all(pinyin.is_pinyin(token.text) for token in spaced[: -1 if unfinished else None])
        ):
            possible += self._pinyin(spaced, unfinished, initials=False)
        return Proposals(needed, nlargest(_CANDIDATES, possible))

    def _latin(self, tokens: list[Token], at: int, is_known: bool) -> Iterator[Edit]:
        token, df = tokens[at], self._df
        size = len(token.text)
        if size < _SHORTEST_CORRECTED + is_known:
            return
        most_edits = 2 if size >= _SHORTEST_WITH_TWO_EDITS and not is_known else 1
        products = self._vocabulary.latin_words
        close = [
            (word, edits, _neighbours(tokens, at, stem(word)))
            for word, edits in self._vocabulary.close_words.within(token.text, most_edits)
            if stem(word) != token.stem
        ]
        df.fetch([term for _, _, neighbours in close for term in neighbours])
        for word, edits, neighbours in close:
            beside = sum([df[term] > 0 for term in neighbours])
            if is_known and _MOST_RARER * df[stem(word)] < df[token.stem]:
                continue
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

    def _pinyin(self, tokens: list[Token], unfinished: bool, initials: bool) -> Iterator[Edit]:
        if not self._vocabulary.has_chinese:
            return
        letters = "".join(token.text for token in tokens)
        found = pinyin.decode(
            letters, self._vocabulary, self._df, unfinished=unfinished, initials=initials
        )
        if not pinyin.is_pinyin(letters, unfinished):
            # Any letters are the initials of something, so only whole words count.
            cut = self._vocabulary.segmenter.cut
            found = [text for text in found if min(map(len, cut(text))) > 1]
        for rank, text in enumerate(found[:_CANDIDATES]):
            # One syllable could be anything, so a Latin word that is close goes first.
            score = (_PINYIN if len(text) > 1 else -_EDIT) - rank
            yield Edit(score, tokens[0].start, tokens[-1].end, text)


def _is_latin_word(group: Group, tokens: list[Token]) -> bool:
    """The letters of a model code are no word, and are never changed: `k70` is not `x70`."""
    own = group.tokens[0]
    if len(group.tokens) > 1 or not (own.text.isascii() and own.text.isalpha()):
        return False
    return len(own.text) > _LONGEST_CODE_LETTERS or not any(
        token.text[0].isdigit() and (token.start == own.end or token.end == own.start)
        for token in tokens
    )


def _neighbours(tokens: list[Token], at: int, middle: str) -> list[str]:
    """The pairs that `middle` would make in place of a token."""
    before, after = tokens[max(at - 1, 0) : at], tokens[at + 1 : at + 2]
    return [pair(t.stem, middle) for t in before] + [pair(middle, t.stem) for t in after]
