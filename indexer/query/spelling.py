"""Proposes what a query that finds nothing may have meant, from the catalogue's own words."""

import math
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby, pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalog.text import is_han
from indexer.plan import All, Node, Term
from indexer.query import pinyin
from indexer.query.characters import characters
from indexer.query.frequencies import Frequencies
from indexer.query.probes import any_product, matching
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import Group, Token
from indexer.terms import pair, stem

MOST_CORRECTED_WORDS = 6
_SHORTEST_CORRECTED = 3
_SHORTEST_WITH_TWO_EDITS = 6
_CANDIDATES = 3
_MOST_WITH_INITIALS = 4  # words of a query; any letters are the initials of something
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
        """With `unfinished`, the last word may be still being typed."""
        tokens = [token for group in groups for token in group.tokens]
        # The letters of a model code are never changed: `k70` is not `x70`.
        words = [
            group
            for group in groups
            if len(group.tokens) == 1 and (t := group.tokens[0].text).isascii() and t.isalpha()
        ]
        unknown = [group for group in words if not group.is_known]
        is_begun = unfinished and bool(tokens) and tokens[-1].text.isascii()
        unsettled = [*unknown, *groups[-1:]] if is_begun else unknown

        needed: list[list[Edit]] = []
        possible = self.chinese(groups, unsettled)
        for group in (unknown or words)[:MOST_CORRECTED_WORDS]:
            is_decisive = self._rest(groups, [group, *unsettled]) is not None
            if group.is_known and not is_decisive:
                continue
            edits = list(self._latin(tokens, tokens.index(group.tokens[0]), group.is_known))
            if is_decisive:
                is_last = unfinished and group is groups[-1]
                edits += self._pinyin(group.tokens, is_last, len(groups) <= _MOST_WITH_INITIALS)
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

    def chinese(self, groups: list[Group], unsettled: Sequence[Group] = ()) -> list[Edit]:
        """One character replaced by another that fits its neighbours and the rest far better."""
        tokens, view = [token for group in groups for token in group.tokens], self._df.view
        edits = []
        for suspects, places in _doubtful_chinese(groups):
            if (rest := self._rest(groups, [*suspects, *unsettled])) is not None:
                slips = nlargest(_CANDIDATES, (s for at in places for s in self._slips(tokens, at)))
                edits += [edit for edit, term in slips if any_product(view, All((Term(term), rest)))]
        return sorted(edits, reverse=True)

    def _rest(self, groups: list[Group], excused: list[Group]) -> Node | None:
        """What the other words match, if anything. Most empty results are no typo's fault."""
        left_out = set(map(id, excused))
        return matching(self._df.view, [group for group in groups if id(group) not in left_out])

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

    def _pinyin(self, tokens: list[Token], unfinished: bool, initials: bool) -> Iterator[Edit]:
        if not self._vocabulary.has_chinese:
            return
        letters = "".join(token.text for token in tokens)
        found = pinyin.decode(letters, self._vocabulary, self._df, unfinished=unfinished, initials=initials)
        for rank, text in enumerate(found[:_CANDIDATES]):
            # One syllable could be anything, so a Latin word that is close goes first.
            score = (_PINYIN if len(text) > 1 else -_EDIT) - rank
            yield Edit(score, tokens[0].start, tokens[-1].end, text)

    def _slips(self, tokens: list[Token], at: int) -> Iterator[tuple[Edit, str]]:
        """Each with the commonest pair that the new character makes."""
        token, taught = tokens[at], self._vocabulary.taught_pairs
        likely = characters().confusable(token.text)
        chars = [token.text, *likely]
        before, after = tokens[max(at - 1, 0) : at], tokens[at + 1 : at + 2]
        sides = [[pair(t.text, char) for char in chars] for t in before if is_han(t.text)]
        sides += [[pair(char, t.text) for char in chars] for t in after if is_han(t.text)]
        # Nearly all of these pairs are in no product, so they are not worth remembering.
        counts = [self._df.view.frequencies(side) for side in sides]
        typed = max([side[0] for side in counts], default=0)
        for place in {p for side in counts for p, count in enumerate(side) if p and count}:
            made = [
                (own[place] + 3 * ((term := side[place])[2] in taught.get(term[0], ())), term)
                for side, own in zip(sides, counts, strict=True)
            ]
            if max(made)[0] > 3 * typed:
                score = sum([math.log1p(count) for count, _ in made])
                score += 2 * math.log(likely[chars[place]])
                yield Edit(score, token.start, token.end, chars[place]), max(made)[1]


def has_stray_character(groups: list[Group], df: Frequencies) -> bool:
    """Whether a lone character is typed against others that it stands beside in no product."""
    for at, group in enumerate(groups):
        if len(group.tokens) == 1 and is_han((own := group.tokens[0]).text) and not group.others:
            typed = [t for near in groups[max(at - 1, 0) : at + 2] for t in near.tokens]
            joints = [
                df[pair(left.text, right.text)]
                for left, right in pairwise(typed)
                if own in (left, right) and left.end == right.start
                if is_han(left.text) and is_han(right.text)
            ]
            if joints and not any(joints):
                return True
    return False


def _doubtful_chinese(groups: list[Group]) -> list[tuple[list[Group], range]]:
    """Runs of characters that form no word of the catalogue, with their places among the tokens."""
    runs: list[tuple[list[Group], range]] = []
    start = 0
    for is_doubtful, members in groupby(groups, _is_doubtful):
        run = list(members)
        end = start + sum([len(group.tokens) for group in run])
        if is_doubtful:
            runs.append((run, range(start, min(end, start + MOST_CORRECTED_WORDS))))
        start = end
    return runs[:MOST_CORRECTED_WORDS]


def _is_doubtful(group: Group) -> bool:
    return is_han(group.tokens[0].text) and not (group.is_known and len(group.tokens) > 1)


def _neighbours(tokens: list[Token], at: int, middle: str) -> list[str]:
    """The pairs that `middle` would make in place of a token."""
    before, after = tokens[max(at - 1, 0) : at], tokens[at + 1 : at + 2]
    return [pair(t.stem, middle) for t in before] + [pair(middle, t.stem) for t in after]
