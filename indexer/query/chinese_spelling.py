"""Proposes characters and words that sound or look like those typed."""

import math
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import compress, groupby, pairwise

from catalog.text import HAN_RUN, is_han
from indexer.plan import All, Term
from indexer.query.characters import characters
from indexer.query.cutting import COHESION, Token
from indexer.query.edits import Edit
from indexer.query.frequencies import Frequencies
from indexer.query.probes import any_product, matching
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import Group
from indexer.terms import pair, pairs

_CANDIDATES = 3
_MOST_SUSPECTS = 6  # runs of characters in a query, and characters in a run
_LONGEST_WORD = 4
_FEW_PRODUCTS, _FEW_SHARE = 10, 1e-4
_LEAST_PRODUCTS_OF_A_NEW_WORD = 5
_NUMERALS = "一二两三四五六七八九十百千万"
_TAUGHT_HOMOPHONE = 10.0


class ChineseSpeller:
    def __init__(self, vocabulary: Vocabulary, frequencies: Frequencies) -> None:
        self._vocabulary = vocabulary
        self._df = frequencies

    def propose(self, groups: list[Group], unsettled: Sequence[Group] = ()) -> list[Edit]:
        """Likeliest first. `unsettled` groups are being corrected in some other way."""
        tokens, view = [token for group in groups for token in group.tokens], self._df.view
        edits = list(self._homophones(tokens))
        for suspects, run in self._doubtful_runs(groups):
            places = [at for at in run if self._is_out_of_place(tokens, at)]
            if not places or (rest := matching(view, groups, [*suspects, *unsettled])) is None:
                continue
            # A real word may be picked for another of the same sound, but is no misread one.
            whole = {token for group in suspects if len(group.tokens) > 1 for token in group.tokens}
            slips = (s for at in places for s in self._slips(tokens, at, tokens[at] in whole))
            for edit, term in nlargest(_CANDIDATES, slips):
                edits += [edit] * any_product(view, All((Term(term), rest)))
        return sorted(edits, reverse=True)

    def has_unseen_joint(self, groups: list[Group]) -> bool:
        """Whether a character, alone or in a word, meets one that it meets in no product."""
        for before, after in pairwise(groups):
            is_loose = len(before.tokens) == 1 or len(after.tokens) == 1
            if is_loose and self._never_meet(before.tokens[-1], after.tokens[0]):
                return True
        return any(
            self._never_meet(*both)
            for group in groups
            if len(group.tokens) > 2 and not group.others
            for both in pairwise(group.tokens)
        )

    def _is_out_of_place(self, tokens: list[Token], at: int) -> bool:
        """Whether a character has Chinese neighbours, and few products write it beside either."""
        near = [token.text for token in tokens[max(at - 1, 0) : at + 2]]
        counts = [self._df[pair(a, b)] for a, b in pairwise(near) if is_han(a) and is_han(b)]
        return bool(counts) and max(counts) <= max(_FEW_PRODUCTS, _FEW_SHARE * self._df.view.size)

    def _never_meet(self, left: Token, right: Token) -> bool:
        are_one_run = left.end == right.start and is_han(left.text) and is_han(right.text)
        return are_one_run and not self._df[pair(left.text, right.text)]

    def _homophones(self, tokens: list[Token]) -> Iterator[Edit]:
        """Brands, categories and taught words, for which an input method offered another."""
        text = "".join([token.text if len(token.text) == 1 else " " for token in tokens])
        for run in HAN_RUN.finditer(text):
            sounds, vocabulary = characters().sounds(run[0]), self._vocabulary
            for at in range(len(sounds) - 1):
                for size in vocabulary.sizes_by_opening.get(sounds[at : at + 2], ()):
                    words = vocabulary.words_by_sound.get(sounds[at : at + size], ())
                    typed, first = run[0][at : at + size], run.start() + at
                    if size == len(typed) <= _LONGEST_WORD and typed not in words:
                        span = tokens[first].start, tokens[first + size - 1].end
                        yield from (Edit(_TAUGHT_HOMOPHONE * (size - 1), *span, w) for w in words)

    def _doubtful_runs(self, groups: list[Group]) -> list[tuple[list[Group], range]]:
        """Characters that form no word of the catalogue, with their places among the tokens."""
        runs: list[tuple[list[Group], range]] = []
        start = 0
        for is_doubtful, members in groupby(groups, self._is_doubtful):
            run = list(members)
            end = start + sum([len(group.tokens) for group in run])
            if is_doubtful:
                runs.append((run, range(start, min(end, start + _MOST_SUSPECTS))))
            start = end
        return runs[:_MOST_SUSPECTS]

    def _is_doubtful(self, group: Group) -> bool:
        if group.others or not is_han(group.tokens[0].text):
            return False
        return len(group.tokens) == 1 or not all(self._df[clue.text] for clue in group.clues)

    def _slips(self, tokens: list[Token], at: int, by_sound: bool) -> Iterator[tuple[Edit, str]]:
        """Characters that fit their neighbours far better, each with its commonest pair."""
        token, taught = tokens[at], self._vocabulary.taught_pairs
        likely = characters().confusable(token.text)
        chars = [token.text, *(characters().alike_in_sound(token.text) if by_sound else likely)]
        if token.text in _NUMERALS:
            chars[1:] = [char for char in chars[1:] if char not in _NUMERALS]
        before = [t.text for t in tokens[max(at - 1, 0) : at] if is_han(t.text)]
        after = [t.text for t in tokens[at + 1 : at + 2] if is_han(t.text)]
        terms, size = pairs(before, chars) + pairs(chars, after), len(chars)
        # Nearly all of these pairs are in no product, so they are not worth remembering.
        counts = self._df.view.frequencies(terms)
        typed, frames = max(counts[::size], default=0), _frames(tokens, at)
        for place in {found % size for found in compress(range(len(terms)), counts)} - {0}:
            made = [
                (count + 3 * (term[2] in taught.get(term[0], ())), term)
                for term, count in zip(terms[place::size], counts[place::size], strict=True)
            ]
            (together, term), char = max(made), chars[place]
            if together > 3 * typed and (
                self._is_cohesive(term, together)
                or self._vocabulary.segmenter.has_word(map(char.join, frames))
            ):
                score = sum([math.log1p(count) for count, _ in made]) + 2 * math.log(likely[char])
                yield Edit(score, token.start, token.end, char), term

    def _is_cohesive(self, term: str, together: int) -> bool:
        if together < _LEAST_PRODUCTS_OF_A_NEW_WORD:
            return False
        return together >= COHESION * min(self._df[term[0]], self._df[term[2]])


def _frames(tokens: list[Token], at: int) -> list[tuple[str, str]]:
    """What would stand before and after a token in each word that it could be part of."""
    texts = [token.text for token in tokens]
    return [
        ("".join(texts[start:at]), "".join(texts[at + 1 : start + size]))
        for size in range(2, _LONGEST_WORD + 1)
        for start in range(max(at - size + 1, 0), min(at, len(texts) - size) + 1)
    ]
