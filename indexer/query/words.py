"""Reads plain words into groups. A product matches the words when it matches every group."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from catalog.text import ATOM, fold, is_han
from indexer import terms
from indexer.plan import All, Best, Node, Term
from indexer.query.frequencies import Frequencies
from indexer.query.thesaurus import Stems
from indexer.query.vocabulary import Vocabulary
from indexer.terms import pair, stem

# Weights, as shares of a term's IDF.
HAN_PAIR = 0.6
# The characters of one word say much the same thing, so its weight grows slower than its length.
HAN_OVERLAP = 0.25
NEIGHBOURS = 0.35  # two words side by side, as they were typed
SYNONYM = 0.65
WRITTEN_AS_TYPED = 0.1

_LONGEST_BOUND_LETTERS = 2  # `k70` and `xm5` are one thing; `iphone15` is two words
_SHORTEST_COMPOUND_PART = 3
_LONGEST_COMPOUND = 30
# Two characters are a word of this catalogue if one of them seldom appears without the other.
_COHESION = 0.3


class Token(NamedTuple):
    text: str
    stem: str
    start: int
    end: int


class Group(NamedTuple):
    node: Node
    weight: float  # the most that it can score
    tokens: list[Token]
    spellings: list[Stems]  # each way in which a product may say it
    clues: list[Term]  # what a product that lacks the whole may still have
    is_known: bool  # some product may match it
    is_optional: bool = False
    brand: str | None = None
    others: tuple[Node, ...] = ()  # the parts of `node` that match spellings other than the typed


def weighed(term: str, frequencies: Frequencies, share: float = 1.0) -> Term:
    return Term(term, share * frequencies.idf(term))


def tokenise(folded: str, start: int, end: int) -> list[Token]:
    return [Token(m[0], stem(m[0]), *m.span()) for m in ATOM.finditer(folded, start, end)]


def _all(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else All(tuple(nodes))


class WordReader:
    def __init__(
        self, vocabulary: Vocabulary, frequencies: Frequencies, lists: Mapping[str, list[str]]
    ) -> None:
        self._vocabulary = vocabulary
        self._thesaurus = vocabulary.thesaurus
        self._df = frequencies
        self._fillers = frozenset(map(fold, lists.get("fillers", ())))
        self._units = frozenset(stem(fold(unit)) for unit in lists.get("units", ()))

    def groups(self, tokens: list[Token]) -> list[Group]:
        stems = [token.stem for token in tokens]
        self._df.fetch([*stems, *map(pair, stems, stems[1:])])
        tokens = self._unsqueezed(tokens)
        words = self._words(tokens)
        groups: list[Group] = []
        at = 0
        while at < len(words):
            group, taken = self._longest_group(words, at)
            groups.append(group)
            at += taken
        if all(group.is_optional for group in groups):
            return [group._replace(is_optional=False) for group in groups]
        return groups

    def _unsqueezed(self, tokens: list[Token]) -> list[Token]:
        """Cuts `promax` and the `75` of `nova75g` where the catalogue has them apart."""
        result: list[Token] = []
        for at, token in enumerate(tokens):
            before = result[-1].stem if result else None
            after = tokens[at + 1] if at + 1 < len(tokens) else None
            pieces = None
            if token.text.isdigit():
                if before and after and after.start == token.end and after.text.isascii():
                    pieces = self._split_number(before, token.text, after.stem)
            elif len(token.text) > 1 and not self._is_known_here(before, token, after):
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
        if len(text) > _LONGEST_COMPOUND or not text.isascii():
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

    def _words(self, tokens: list[Token]) -> list[list[Token]]:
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
        if letters is right and right.stem in self._units:
            return touch or any(self._df[pair(left.stem, u)] for u in self._unit_spellings(right))
        if len(letters.text) > _LONGEST_BOUND_LETTERS:
            return False
        # What lies on the letters' far side tells the sizes of `2x4` from the model `x70`.
        beyond = tokens[at + 1 : at + 2] if letters is right else tokens[max(at - 2, 0) : at - 1]
        if beyond and _is_number(beyond[0].text):
            is_apart = letters is left and beyond[0].end < left.start
            if letters.text == "x" and not (is_apart and touch):
                return False
            if letters is left and left.stem in self._units and not touch:
                return False
        return touch or (len(letters.text) == 1 and self._df[pair(left.stem, right.stem)] > 0)

    def _unit_spellings(self, unit: Token) -> list[str]:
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
                if together and (len(run) == 2 or together >= _COHESION * min(df[last], df[word])):
                    words[-1] += own
                    continue
            words.append(own)
            was_loose = len(word) == 1
        return words

    def _longest_group(self, words: list[list[Token]], at: int) -> tuple[Group, int]:
        """The group that starts at a word, and how many words it takes."""
        most_atoms = self._thesaurus.longest.get(words[at][0].stem, 0)
        for taken in range(min(most_atoms, len(words) - at), 0, -1):
            tokens = [token for word in words[at : at + taken] for token in word]
            if entry := self._thesaurus.entries.get(tuple([token.stem for token in tokens])):
                literal = self._literal(words, at, taken)
                return self._with_others(literal, entry.others, entry.brand, SYNONYM), taken
        if joined := self._joined(words, at):
            return self._with_others(self._literal(words, at, 2), [(joined,)], share=1.0), 2
        return self._word_group(words, at), 1

    def _joined(self, words: list[list[Token]], at: int) -> str | None:
        """`head set` as `headset`, if the catalogue writes it so."""
        both = [token for word in words[at : at + 2] for token in word]
        if len(both) != 2 or at + 1 == len(words):
            return None
        text = both[0].text + both[1].text
        if not (text.isascii() and text.isalpha()) or both[1].text == "s":
            return None
        return stem(text) if len(text) > 3 and self._df[stem(text)] else None

    def _literal(self, words: list[list[Token]], at: int, taken: int) -> Group:
        if taken == 1:
            return self._word_group(words, at)
        parts = [self._word_group(words, place) for place in range(at, at + taken)]
        tokens = [token for part in parts for token in part.tokens]
        return Group(
            All(tuple(part.node for part in parts)),
            sum(part.weight for part in parts),
            tokens,
            [spelling for part in parts for spelling in part.spellings],
            [clue for part in parts for clue in part.clues],
            all(part.is_known for part in parts),
        )

    def _with_others(
        self, literal: Group, others: Sequence[Stems], brand: str | None = None, share: float = 1.0
    ) -> Group:
        """Another spelling scores as the commonest does, so that a rare one gains nothing."""
        df = self._df
        spelled = [(stems, _terms_of(stems)) for stems in others]
        if brand:
            spelled.append(((), [terms.BRAND + brand]))
        df.fetch([term for _, own in spelled for term in own])
        present = [(stems, own, n) for stems, own in spelled if (n := min([df[t] for t in own]))]
        if not present:
            return literal._replace(brand=brand)
        products = max(n for _, _, n in present)
        weight = df.idf_of(products)
        if literal.is_known and (brand or len(literal.tokens) > 1):
            weight = literal.weight
        elif literal.is_known:
            # A rare spelling of a common thing says no more than the common one.
            weight = min(literal.weight, weight)
            literal = literal._replace(node=_reweighed(literal.node, weight), weight=weight)
        weight_of_others = weight * (1.0 if brand else share)
        nodes: list[Node] = [
            _all([Term(term, weight_of_others / len(own)) for term in own]) for _, own, _ in present
        ]
        untyped = (*literal.others, *nodes)
        if literal.is_known:
            nodes.insert(0, literal.node)
        return literal._replace(
            others=untyped,
            node=nodes[0] if len(nodes) == 1 else Best(tuple(nodes)),
            weight=literal.weight if literal.is_known else weight,
            spellings=literal.spellings + [stems for stems, _, _ in present if stems],
            is_known=True,
            brand=brand,
        )

    def _word_group(self, words: list[list[Token]], at: int) -> Group:
        tokens = words[at]
        text = tokens[0].text if len(tokens) == 1 else "".join([token.text for token in tokens])
        if is_han(text):
            group = self._chinese_group(tokens, text)
        elif len(tokens) > 1:
            group = self._code_group(tokens)
        elif text[0].isdigit():
            group = self._number_group(words, at)
        else:
            group = self._latin_group(tokens[0])
        # A letter or a short word after a number is a model's or a unit: `Pixel 8 a`, `12 in`.
        if text in self._fillers and not (at and len(text) == 1 and text == "a"):
            return group._replace(is_optional=True)
        return group

    def _chinese_group(self, tokens: list[Token], word: str) -> Group:
        df = self._df
        share = len(word) ** -HAN_OVERLAP
        characters = [weighed(character, df, share) for character in word]
        pairs = [weighed(pair(a, b), df, share * HAN_PAIR) for a, b in pairwise(word)]
        parts = self._vocabulary.segmenter.parts(word) if len(word) > 2 else [word]
        # A product that has a pair has its characters, so the pair carries their weight too.
        required, at = list[Term](), 0
        for part in parts:
            if len(part) == 1:
                required.append(characters[at])
            else:
                weight = pairs[at].weight + characters[at].weight + characters[at + 1].weight
                required.append(Term(pairs[at].text, weight))
            at += len(part)
        return Group(
            _all([*required]),
            sum([term.weight for term in required]),
            tokens,
            [tuple(part) for part in parts],
            characters + pairs,
            all(df[term.text] for term in required),
        )

    def _code_group(self, tokens: list[Token]) -> Group:
        stems = tuple([token.stem for token in tokens])
        pairs = [weighed(term, self._df) for term in _terms_of(stems)]
        numbers = [weighed(s, self._df, 0.3) for s in stems if s[0].isdigit()]
        is_known = all(self._df[term.text] for term in pairs)
        group = Group(_all([*pairs]), sum(t.weight for t in pairs), tokens, [stems], pairs, is_known)
        if len(tokens) > 2 or tokens[1].stem not in self._units:
            return group
        # A title may spell the unit another way, or leave it out.
        others = [(stems[0], unit) for unit in self._unit_spellings(tokens[1])[1:]]
        group = self._with_others(group, others, share=1.0)
        return group._replace(clues=[*pairs, *numbers])

    def _number_group(self, words: list[list[Token]], at: int) -> Group:
        """Specs and descriptions are full of numbers, so there one counts only beside its word."""
        token, df = words[at][0], self._df
        anywhere = weighed(token.stem, df)
        beside = [
            *(pair(word[-1].stem, token.stem) for word in words[max(at - 1, 0) : at]),
            *(pair(token.stem, word[0].stem) for word in words[at + 1 : at + 2]),
        ]
        node: Node = anywhere
        is_known = df[token.stem] > 0
        if beside and df[written := terms.WRITTEN + token.text] < df[token.stem]:
            options = [Term(term, anywhere.weight) for term in (written, *beside) if df[term]]
            node, is_known = Best(tuple(options)), bool(options)
        return Group(node, anywhere.weight, [token], [(token.stem,)], [anywhere], is_known)

    def _latin_group(self, token: Token) -> Group:
        df, text = self._df, token.text
        term = weighed(token.stem, df)
        group = Group(term, term.weight, [token], [(token.stem,)], [term], df[token.stem] > 0)
        cuts = range(_SHORTEST_COMPOUND_PART, len(text) - _SHORTEST_COMPOUND_PART + 1)
        if not cuts or len(text) > _LONGEST_COMPOUND:
            return group
        apart = [(stem(text[:cut]), stem(text[cut:])) for cut in cuts]
        return self._with_others(group, apart, share=1.0)


def _reweighed(node: Node, weight: float) -> Node:
    if isinstance(node, Best):
        return Best(tuple(_reweighed(child, weight) for child in node.children))
    return Term(node.text, weight) if isinstance(node, Term) else node


def _is_number(text: str | None) -> bool:
    return bool(text and text[0].isdigit())


def _terms_of(stems: Stems) -> list[str]:
    return list(map(pair, stems, stems[1:])) if len(stems) > 1 else list(stems)
