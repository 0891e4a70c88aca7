"""Finds brands and categories by the start of a word, of its pinyin, or of its initials."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from typing import NamedTuple

from catalog.brands import Brands
from catalog.text import atoms, is_han, squeeze
from indexer.query.characters import characters

_LONGEST_NAME = 12  # atoms
# How good each way of matching is: lower is better.
_START, _SOUND, _INNER = range(3)


class Heading(NamedTuple):
    field: str  # `brand` or `category`
    label: str
    products: int

    @property
    def name(self) -> str:
        return self.label.rpartition(" > ")[2]


class HeadingIndex:
    def __init__(self, headings: Iterable[Heading], brands: Brands) -> None:
        entries = sorted(
            (key, way, -heading.products, name, heading)
            for heading in headings
            for name in _names(heading, brands)
            for key, way in _keys(name)
        )
        self._keys = [entry[0] for entry in entries]
        self._entries = [entry[1:] for entry in entries]

    def starting_with(self, text: str, limit: int) -> list[tuple[str, Heading]]:
        """Each with the spelling of its name that matched. Best first."""
        prefix = squeeze(text)
        start, end = (bisect_left(self._keys, key) for key in (prefix, prefix + "\U0010ffff"))
        found: dict[Heading, str] = {}
        for _, _, name, heading in nsmallest(4 * limit, self._entries[start:end]):
            found.setdefault(heading, name)
        return [(name, heading) for heading, name in found.items()][:limit]


def _names(heading: Heading, brands: Brands) -> list[str]:
    known = brands.spellings.get(brands.key(heading.label)) if heading.field == "brand" else None
    return known or [heading.name]


def _keys(name: str) -> Iterator[tuple[str, int]]:
    pieces = atoms(name)[:_LONGEST_NAME]
    for at in range(len(pieces)):
        yield "".join(pieces[at:]), _INNER if at else _START
    if any(map(is_han, pieces)):
        sounds = [characters().readings(p)[0] if is_han(p) else p for p in pieces]
        yield "".join(sounds), _SOUND
        yield "".join(sound[0] for sound in sounds), _SOUND
