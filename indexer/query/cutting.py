"""Cuts a query's atoms into words, by what the catalogue writes together and apart."""

from collections.abc import Iterable

import msgspec

from catalog.text import ATOM, fold, is_han
from indexer import terms
from indexer.query.frequencies import Frequencies
from indexer.query.vocabulary import Vocabulary
from indexer.terms import pair, stem

LONGEST_COMPOUND = 30
# Two characters are a word of this catalogue if one of them seldom appears without the other.
COHESION = 0.3
_LONGEST_BOUND_LETTERS = 2  # `k70` and `xm5` are one thing; `iphone15` is two words


class Token(msgspec.Struct, frozen=True, gc=False):
    text: str
    stem: str
    start: int
    end: int


def tokenise(folded: str, start: int, end: int) -> list[Token]:
    return [Token(m[0], stem(m[0]), *m.span()) for m in ATOM.finditer(folded, start, end)]


class WordCutter:
    def __init__(
        self, vocabulary: Vocabulary, frequencies: Frequencies, units: Iterable[str]
    ) -> None:
        self._vocabulary = vocabulary
        self._thesaurus = vocabulary.thesaurus
        self._df = frequencies
        self.units = frozenset(stem(fold(unit)) for unit in units)

    def words(self, tokens: list[Token]) -> list[list[Token]]:
        stems = [token.stem for token in tokens]
        self._df.fetch([*stems, *map(pair, stems, stems[1:])])
        return self._bound(self._unsqueezed(tokens))

    def _unsqueezed(self, tokens: list[Token]) -> list[Token]:
        """Cuts `promax` and the `75` of `nova75g` where the catalogue has them apart."""
        result: list[Token] = []
        for at, token in enumerate(tokens):
            if len(token.text) == 1:
                result.append(token)
                continue
            before = result[-1].stem if result else None
            after = tokens[at + 1] if at + 1 < len(tokens) else None
            pieces = None
            if token.text.isdigit():
                if before and after and after.start == token.end and after.text.isascii():
                    pieces = self._split_number(before, token.text, after.stem)
            elif not self._is_known_here(before, token, after):
                pieces = self._split_letters(before, token.text, after.stem if after else None)
            start = token.start
            for piece in pieces or ():
                result.append(Token(piece, stem(piece), start, start + len(piece)))
                start += len(piece)
            if not pieces:
                result.append(token)
        return result

    def _is_known_here(self, before: str | None, token: Token, after: Token | None) -> bool:
        if not self._df[token.stem]:
            return (token.stem,) in self._thesaurus.entries
        # Letters glued to a number may be two model words that spell a third: `notes5`, `zflip4`.
        glued = after is not None and after.start == token.end and after.text[0].isdigit()
        return not (glued and after) or self._df[pair(token.stem, after.stem)] > 0

    def _split_number(self, before: str, digits: str, after: str) -> list[str] | None:
        df = self._df
        if df[pair(before, digits)] and df[pair(digits, after)]:
            return None
        for cut in range(1, min(len(digits), 6)):
            left, right = digits[:cut], digits[cut:]
            if df[pair(before, left)] and df[pair(left, right)] and df[pair(right, after)]:
                return [left, right]
        return None

    def _split_letters(self, before: str | None, text: str, after: str | None) -> list[str] | None:
        """The fewest pieces that follow each other somewhere in the catalogue."""
        if len(text) > LONGEST_COMPOUND or not text.isascii():
            return None
        df = self._df
        df.fetch([stem(part) for cut in range(1, len(text)) for part in (text[:cut], text[cut:])])
        paths = [[text[:cut]] for cut in range(len(text) - 1, 0, -1) if df[stem(text[:cut])]]
        apart = None
        for path in paths:  # grows as it is walked, so shorter paths come first
            rest, last = text[sum(map(len, path)) :], stem(path[-1])
            if df[pair(last, stem(rest))]:
                # A stray letter is more likely a typo, unless a number shows it is a model's.
                ends_hold = (
                    len(rest) > 1 or df[pair(rest, after or "")] or _is_number(before)
                ) and (len(path[0]) > 1 or df[pair(before or "", path[0])] or _is_number(after))
                stray_letters = sum(len(piece) == 1 for piece in (*path, rest))
                if df[terms.MODEL + text] or (
                    stray_letters < 2 and (ends_hold or df[terms.PHRASE_END + rest])
                ):
                    return [*path, rest]
            elif len(path) == 1 and self._thesaurus.entries.get((last,)) and df[stem(rest)]:
                # `appleiphone` and `samsungs24`, whose brand the title may spell otherwise.
                apart = apart or (self._thesaurus.entries[last,].brand and [*path, rest])
            if len(path) < 4:
                paths += [
                    [*path, rest[:cut]]
                    for cut in range(len(rest) - 1, 0, -1)
                    if df[pair(last, stem(rest[:cut]))]
                ]
        return apart or None

    def _bound(self, tokens: list[Token]) -> list[list[Token]]:
        """Chinese words, short model codes and single atoms."""
        words: list[list[Token]] = []
        at = 0
        while at < len(tokens):
            end = at + 1
            if is_han(tokens[at].text):
                while (
                    end < len(tokens)
                    and tokens[end].start == tokens[end - 1].end
                    and is_han(tokens[end].text)
                ):
                    end += 1
                words += self._chinese_words(tokens[at:end])
            else:
                while end < len(tokens) and self._are_bound(tokens, end):
                    end += 1
                words.append(tokens[at:end])
            at = end
        return words

    def _are_bound(self, tokens: list[Token], at: int) -> bool:
        """Whether an atom and the one before it are parts of one code or one measure."""
        left, right = tokens[at - 1], tokens[at]
        touch = left.end == right.start
        if right.text == "+":
            return touch or self._df[pair(left.stem, right.stem)] > 0
        letters, number = (right, left) if _is_number(left.text) else (left, right)
        if not _is_number(number.text) or not letters.text.isalpha() or is_han(letters.text):
            return False
        if letters is right and right.stem in self.units:
            return touch or any(self._df[pair(left.stem, u)] for u in self.unit_spellings(right))
        if len(letters.text) > _LONGEST_BOUND_LETTERS:
            return False
        # What lies on the letters' far side tells the sizes of `2x4` from the model `x70`.
        beyond = tokens[at + 1 : at + 2] if letters is right else tokens[max(at - 2, 0) : at - 1]
        if beyond and _is_number(beyond[0].text):
            is_apart = letters is left and beyond[0].end < left.start
            if letters.text == "x" and not (is_apart and touch):
                return False
            if letters is left and left.stem in self.units and not touch:
                return False
        return touch or (len(letters.text) == 1 and self._df[pair(left.stem, right.stem)] > 0)

    def unit_spellings(self, unit: Token) -> list[str]:
        entry = self._thesaurus.entries.get((unit.stem,))
        return [unit.stem, *(stems[0] for stems in entry.others)] if entry else [unit.stem]

    def _chinese_words(self, tokens: list[Token]) -> list[list[Token]]:
        df, words, at = self._df, list[list[Token]](), 0
        run = "".join([token.text for token in tokens])
        was_loose = False
        for word in self._vocabulary.segmenter.cut(run):
            own = tokens[at : at + len(word)]
            at += len(word)
            # jieba leaves a word that it does not know as single characters.
            if was_loose and len(word) == 1:
                last = words[-1][-1].text
                together = df[pair(last, word)]
                if together and (len(run) == 2 or together >= COHESION * min(df[last], df[word])):
                    words[-1] += own
                    continue
            words.append(own)
            was_loose = len(word) == 1
        return words


def _is_number(text: str | None) -> bool:
    return bool(text and text[0].isdigit())
