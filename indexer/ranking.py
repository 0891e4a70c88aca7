"""What a reading matches, and what makes one match better than another.

A product's score is the BM25F of the query's words, plus the boosts below. Each boost is a share
of the words' total weight, so that it means the same for any query in any catalogue.
"""

from itertools import pairwise
from typing import NamedTuple

from catalog.text import is_han
from catalog.titles import model_key
from indexer import terms
from indexer.plan import NOTHING, All, Best, Fixed, Ids, Node, Some, Term
from indexer.query.context import Context
from indexer.query.understanding import Reading
from indexer.query.words import NEIGHBOURS, WRITTEN_AS_TYPED, Group

EXACT_MODEL = 0.8
PHRASE_END = 0.2  # the query's last word ends a phrase of the name, as a head noun does
ACCESSORY = -0.1
ACCESSORY_OF_A_MODEL = -0.25  # when the query names a model, a brand or a kind of device
OWN_BRAND = 0.2  # a share of the brand's own weight: made by it, and not merely made for it
QUALITY = 0.3
DEMOTED = -2.0
CODE = 3.0
SHORT_CODE = 0.1  # a short SKU is as likely to be some model's name
_SHORTEST_SURE_CODE = 6
_PINNED = 1e4
_HEAD_NOUN = "head noun or whole model"


class Ranking(NamedTuple):
    match: Node
    boosts: dict[str, list[Node]]  # by the name that an explanation gives them
    signals: tuple[tuple[str, float], ...]
    weight: float  # of all the words
    wants_accessory: bool

    def for_partial_matches(self) -> "Ranking":
        """A product that lacks some words is judged by those it has, not by its title's shape."""
        return self._replace(boosts={k: v for k, v in self.boosts.items() if k != _HEAD_NOUN})

    def all_boosts(self) -> tuple[Node, ...]:
        return tuple([node for nodes in self.boosts.values() for node in nodes])


def rank(reading: Reading, context: Context) -> Ranking:
    groups, df = reading.groups, context.frequencies
    required = [group for group in groups if not group.is_optional]
    weight = sum([group.weight for group in required]) or 1.0
    keys = _model_keys(groups)
    ends = _phrase_ends(groups)
    written = [
        terms.WRITTEN + group.tokens[0].text.removesuffix("s")
        for group in required
        if len(group.tokens) == 1
        and group.tokens[0].text.isascii()
        and len(group.tokens[0].text) > 3
    ]
    codes = _codes(reading)
    df.fetch([*keys, *ends, *written, *codes])

    boosts: dict[str, list[Node]] = {
        "neighbouring words": _neighbours(groups, context),
        "spelled as typed": [Term(t, WRITTEN_AS_TYPED * df.idf(t)) for t in written if df[t]],
        "small words": [group.node for group in groups if group.is_optional and group.is_known],
        _HEAD_NOUN: [Term(t, PHRASE_END * weight) for t in ends if df[t]],
    }
    present = tuple([Term(key) for key in keys if df[key]])
    exact = Some(present) if present else None
    if exact:
        boosts["exact model"] = [Fixed(exact, EXACT_MODEL * weight)]
    boosts["clicks"] = context.curated.learned.lift(reading.query, weight, exact)
    boosts["own brand"] = [
        Term(term, OWN_BRAND * group.weight)
        for group in required
        if group.brand and df[term := terms.BRAND + group.brand]
    ]
    if context.curated.demoted:
        boosts["demoted"] = [Fixed(context.curated.demoted, DEMOTED * weight)]

    words: Node = All(tuple([group.node for group in required]))
    if not all(group.is_known for group in required):
        words = NOTHING
    shortcuts = [
        Fixed(Term(code), weight * (CODE if len(code) - 2 >= _SHORTEST_SURE_CODE else SHORT_CODE))
        for code in codes
        if df[code]
    ]
    others: list[Node] = [*shortcuts]
    if pinned := context.curated.pinned(reading.query):
        others.append(Ids(tuple(pinned), tuple(_PINNED * n for n in range(len(pinned), 0, -1))))
    if others:
        words = Best((words, *others))

    wants_accessory = context.home.titles.accessories.asked_for(reading.sought)
    signals = [("quality", QUALITY * weight)]
    if not wants_accessory:
        names_model = (
            bool(present)
            or any(map(_is_model_word, groups))
            or context.home.titles.accessories.devices.search(reading.words) is not None
        )
        signals.append(("accessory", (ACCESSORY_OF_A_MODEL if names_model else ACCESSORY) * weight))
    match = All((words, *reading.strict)) if reading.strict else words
    return Ranking(match, boosts, tuple(signals), weight, wants_accessory)


def partial_match(reading: Reading, context: Context) -> Node | None:
    """Products that have some of the words, and all that is strict."""
    df = context.frequencies
    groups = [group for group in reading.groups if not group.is_optional]
    clues: dict[Node, None] = {}
    for group in groups:
        if len(group.tokens) == 1 and group.is_known:
            clues[group.node] = None
            continue
        pieces = tuple([clue for clue in group.clues if df[clue.text]])
        if group.others:
            clues[Best((Some(pieces), *group.others))] = None
        else:
            clues |= dict.fromkeys(pieces)
    if not clues or (len(groups) == 1 and len(groups[0].clues) < 2):
        return None
    return All((Some(tuple(clues)), *reading.strict))


def _is_model_word(group: Group) -> bool:
    return group.brand is not None or (len(group.tokens) > 1 and group.tokens[0].text.isascii())


def _model_keys(groups: list[Group]) -> list[str]:
    """The query as a model's name, with and without the brands that it starts or ends with."""
    spans = {(0, len(groups))}
    start, end = 0, len(groups)
    while start < end and groups[start].brand:
        start += 1
        spans.add((start, end))
    if start < end and groups[-1].brand:
        spans.add((start, end - 1))
    return [
        terms.MODEL + model_key(" ".join([t.text for group in groups[a:b] for t in group.tokens]))
        for a, b in spans
        if a < b
    ]


def _phrase_ends(groups: list[Group]) -> list[str]:
    """In `case for iphone` the head noun is `case`; with no such word it comes last."""
    asides = (at for at, g in enumerate(groups) if at and g.tokens[0].text in ("for", "with"))
    head = groups[: next(asides, len(groups))]
    # Many Chinese titles have no breaks, so their shape is trusted only to tell 冰箱 from 冰箱贴.
    if not head or (is_han(head[-1].tokens[-1].text) and sum(not g.brand for g in head) > 1):
        return []
    spellings = [tuple([token.stem for token in head[-1].tokens]), *head[-1].spellings[1:]]
    last = (s[-2:] if is_han(s[-1]) else s[-1:] for s in spellings)
    return list(dict.fromkeys([terms.PHRASE_END + " ".join(stems) for stems in last]))


def _codes(reading: Reading) -> list[str]:
    words = reading.words
    return [terms.code_term(words)] if words and words.isascii() and len(words) < 64 else []


def _neighbours(groups: list[Group], context: Context) -> list[Node]:
    """Pairs of adjacent atoms that the groups themselves do not already score."""
    df = context.frequencies
    tokens = [token for group in groups for token in group.tokens]
    inside = {clue.text for group in groups for clue in group.clues}
    pairs = [terms.pair(left.stem, right.stem) for left, right in pairwise(tokens)]
    return [Term(t, NEIGHBOURS * df.idf(t)) for t in pairs if t not in inside and df[t]]
