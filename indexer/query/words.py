"""Reads plain words into groups. A product matches the words when it matches every group."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import msgspec
from msgspec.structs import replace

from catalog.text import fold, is_han
from indexer import terms
from indexer.plan import All, Best, Node, Term
from indexer.query.cutting import LONGEST_COMPOUND, Token, WordCutter
from indexer.query.frequencies import Frequencies
from indexer.query.thesaurus import Stems, stems_of
from indexer.query.vocabulary import Vocabulary
from indexer.terms import pair, stem

# Weights, as shares of a term's IDF.
HAN_PAIR = 0.6
# The characters of one word say much the same thing, so its weight grows slower than its length.
HAN_OVERLAP = 0.25
NEIGHBOURS = 0.35  # two words side by side, as they were typed
SYNONYM = 0.5
DEVICE_SYNONYM = 0.9
WRITTEN_AS_TYPED = 0.1

_SHORTEST_COMPOUND_PART = 3
_MOST_REMEMBERED_WORDS = 5000


class Group(msgspec.Struct, frozen=True, gc=False):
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
        self._devices = {" ".join(stems_of(device)) for device in lists.get("devices", ())}
        self._chinese_word = lru_cache(_MOST_REMEMBERED_WORDS)(
            partial(_chinese_word, vocabulary, frequencies)
        )
        self._cutter = WordCutter(vocabulary, frequencies, lists.get("units", ()))

    def groups(self, tokens: list[Token]) -> list[Group]:
        words = self._cutter.words(tokens)
        groups: list[Group] = []
        at = 0
        while at < len(words):
            group, taken = self._longest_group(words, at)
            groups.append(group)
            at += taken
        if all(group.is_optional for group in groups):
            return [replace(group, is_optional=False) for group in groups]
        return groups

    def _longest_group(self, words: list[list[Token]], at: int) -> tuple[Group, int]:
        """The group that starts at a word, and how many words it takes."""
        most_atoms = self._thesaurus.longest.get(words[at][0].stem, 0)
        for taken in range(min(most_atoms, len(words) - at), 0, -1):
            tokens = [token for word in words[at : at + taken] for token in word]
            if entry := self._thesaurus.entries.get(tuple([token.stem for token in tokens])):
                literal = self._literal(words, at, taken)
                # A kind of device under another name must still beat accessories under this one.
                is_device = " ".join([token.stem for token in tokens]) in self._devices
                share = DEVICE_SYNONYM if is_device else SYNONYM
                return self._with_others(literal, entry.others, entry.brand, share), taken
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
            return replace(literal, brand=brand)
        products = max(n for _, _, n in present)
        weight = df.idf_of(products)
        if literal.is_known and (brand or len(literal.tokens) > 1):
            weight = literal.weight
        elif literal.is_known:
            # A rare spelling of a common thing says no more than the common one.
            weight = min(literal.weight, weight)
            literal = replace(literal, node=_reweighed(literal.node, weight), weight=weight)
        weight_of_others = weight * (1.0 if brand else share)
        nodes: list[Node] = [
            _all([Term(term, weight_of_others / len(own)) for term in own]) for _, own, _ in present
        ]
        untyped = (*literal.others, *nodes)
        if literal.is_known:
            nodes.insert(0, literal.node)
        return replace(
            literal,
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
            node, weight, spellings, clues, is_known = self._chinese_word(text)
            group = Group(node, weight, tokens, spellings, clues, is_known)
        elif len(tokens) > 1:
            group = self._code_group(tokens)
        elif text[0].isdigit():
            group = self._number_group(words, at)
        else:
            group = self._latin_group(tokens[0])
        # A letter or a short word after a number is a model's or a unit: `Pixel 8 a`, `12 in`.
        if text in self._fillers and not (at and len(text) == 1 and text == "a"):
            return replace(group, is_optional=True)
        return group

    def _code_group(self, tokens: list[Token]) -> Group:
        stems = tuple([token.stem for token in tokens])
        pairs = [weighed(term, self._df) for term in _terms_of(stems)]
        numbers = [weighed(s, self._df, 0.3) for s in stems if s[0].isdigit()]
        is_known = all(self._df[term.text] for term in pairs)
        group = Group(
            _all([*pairs]), sum(t.weight for t in pairs), tokens, [stems], pairs, is_known
        )
        if len(tokens) > 2 or tokens[1].stem not in self._cutter.units:
            return group
        # A title may spell the unit another way, or leave it out.
        others = [(stems[0], unit) for unit in self._cutter.unit_spellings(tokens[1])[1:]]
        group = self._with_others(group, others, share=1.0)
        return replace(group, clues=[*pairs, *numbers])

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
        if not cuts or len(text) > LONGEST_COMPOUND:
            return group
        apart = [(stem(text[:cut]), stem(text[cut:])) for cut in cuts]
        return self._with_others(group, apart, share=1.0)


def _chinese_word(
    vocabulary: Vocabulary, df: Frequencies, word: str
) -> tuple[Node, float, list[Stems], list[Term], bool]:
    """The members of its `Group` that do not depend on where it stands."""
    share = len(word) ** -HAN_OVERLAP
    characters = [weighed(character, df, share) for character in word]
    pairs = [weighed(pair(a, b), df, share * HAN_PAIR) for a, b in pairwise(word)]
    parts = vocabulary.segmenter.parts(word) if len(word) > 2 else [word]
    # A product that has a pair has its characters, so the pair carries their weight too.
    required, at = list[Term](), 0
    for part in parts:
        if len(part) == 1:
            required.append(characters[at])
        else:
            weight = pairs[at].weight + characters[at].weight + characters[at + 1].weight
            required.append(Term(pairs[at].text, weight))
        at += len(part)
    return (
        _all([*required]),
        sum([term.weight for term in required]),
        [tuple(part) for part in parts],
        characters + pairs,
        all(df[term.text] for term in required),
    )


def _reweighed(node: Node, weight: float) -> Node:
    if isinstance(node, Best):
        return Best(tuple(_reweighed(child, weight) for child in node.children))
    return Term(node.text, weight) if isinstance(node, Term) else node


def _terms_of(stems: Stems) -> list[str]:
    return list(map(pair, stems, stems[1:])) if len(stems) > 1 else list(stems)
