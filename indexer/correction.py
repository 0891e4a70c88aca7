"""Chooses among the speller's proposals by what they find."""

from collections.abc import Callable, Iterator
from itertools import islice

from catalog.text import HAN_RUN
from indexer.query.chinese_spelling import ChineseSpeller
from indexer.query.context import Context
from indexer.query.edits import Edit, apply
from indexer.query.probes import count_matching
from indexer.query.spelling import Proposals, Speller
from indexer.query.understanding import Reading, understand

MOST_TRIALS = 5
_MOST_CHANCE_MATCHES = 200
_LEAST_GAIN = 10


def correct(
    reading: Reading,
    context: Context,
    finds_something: Callable[[str], bool],
    unfinished: bool = False,
) -> str | None:
    """A better query for one that has no full match, or None."""
    speller = Speller(context.vocabulary, context.frequencies)
    proposals = speller.propose(reading.groups, unfinished)
    for edits in islice(_trials(proposals), MOST_TRIALS):
        if finds_something(candidate := apply(reading.query, edits)):
            return candidate
    # A word that no product has helps no partial match, so its likeliest meaning is no loss.
    # Among Chinese words, though, it is far more often a brand that is not on sale here.
    if HAN_RUN.search(reading.words):
        return None
    sure = [edits[0] for edits in proposals.needed if _is_one_word(edits[0].text)]
    return apply(reading.query, sure) if sure else None


def mend_stray_character(reading: Reading, context: Context, found: int) -> str | None:
    """A better query for one whose few matches hold its characters only by chance, or None.

    鼠际 is in `星际争霸游戏鼠标`, and is still a slip for 鼠标.
    """
    speller = ChineseSpeller(context.vocabulary, context.frequencies)
    if found > _MOST_CHANCE_MATCHES or not speller.has_unseen_joint(reading.groups):
        return None
    total = max(found, count_matching(context.view, reading.groups))  # with no filter
    if total > _MOST_CHANCE_MATCHES:
        return None
    brands = sum(bool(group.brand) for group in reading.groups)
    for edit in speller.propose(reading.groups)[:MOST_TRIALS]:
        candidate = apply(reading.query, [edit])
        groups = understand(candidate, context).groups
        is_simpler = len(groups) <= len(reading.groups) and not speller.has_unseen_joint(groups)
        # A brand's name is evidence in itself, so it needs to find only more.
        gain = 1 if sum(bool(g.brand) for g in groups) > brands else _LEAST_GAIN
        if is_simpler and count_matching(context.view, groups) > gain * total:
            return candidate
    return None


def _is_one_word(text: str) -> bool:
    return text.isascii() and text.isalpha()


def _trials(proposals: Proposals) -> Iterator[list[Edit]]:
    best = [edits[0] for edits in proposals.needed]
    if best:
        yield best
    changes = [edit for edits in proposals.needed for edit in edits[1:]] + proposals.possible
    for change in sorted(changes, reverse=True):
        yield [change, *(e for e in best if e.end <= change.start or e.start >= change.end)]
