"""Finds a query's words in a text as it was written."""

from collections.abc import Iterable

from catalog.text import spans
from indexer.query.thesaurus import Stems
from indexer.terms import stem


def highlight(spellings: Iterable[Stems], text: str) -> list[tuple[int, int]]:
    """The start and end of each stretch that matches, in order and without overlaps."""
    found = spans(text)
    stems = tuple(stem(span.atom) for span in found)
    by_first: dict[str, list[Stems]] = {}
    for spelling in spellings:
        by_first.setdefault(spelling[0], []).append(spelling)
    stretches: list[tuple[int, int]] = []
    for at, first in enumerate(stems):
        sizes = [len(s) for s in by_first.get(first, ()) if stems[at : at + len(s)] == s]
        if not sizes:
            continue
        start, end = found[at].start, found[at + max(sizes) - 1].end
        if stretches and not text[stretches[-1][1] : start].strip(" -"):
            start, earlier_end = stretches.pop()
            end = max(end, earlier_end)
        stretches.append((start, end))
    return stretches
