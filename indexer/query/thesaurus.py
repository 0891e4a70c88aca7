"""Other ways to say a run of atoms: synonyms, and a brand's other names."""

from collections.abc import Iterable
from typing import NamedTuple

from catalog.brands import Brands
from catalog.synonyms import parse_synonym
from catalog.text import HAN_RUN, atoms, fold
from indexer.terms import stem

Stems = tuple[str, ...]


class Entry(NamedTuple):
    others: list[Stems]
    brand: str | None = None


def stems_of(text: str) -> Stems:
    return tuple(map(stem, atoms(text)))


class Thesaurus:
    def __init__(self, brands: Brands, synonyms: Iterable[str]) -> None:
        self.entries: dict[Stems, Entry] = {}
        self.chinese_words: set[str] = set()
        self.latin_words: set[str] = set()
        for key, spellings in brands.spellings.items():
            self._add(spellings, spellings, key)
        for line in synonyms:
            self._add(*parse_synonym(line))
        self.longest: dict[str, int] = {}  # how many atoms an entry that starts with a stem has
        for stems in self.entries:
            self.longest[stems[0]] = max(len(stems), self.longest.get(stems[0], 0))

    def _add(self, typed: list[str], others: list[str], brand: str | None = None) -> None:
        for phrase in typed:
            stems = stems_of(phrase)
            known = self.entries.get(stems, Entry([]))
            joined = dict.fromkeys([*known.others, *map(stems_of, others)])
            self.entries[stems] = Entry([s for s in joined if s != stems], brand or known.brand)
            self.chinese_words.update(run for run in HAN_RUN.findall(fold(phrase)) if len(run) > 1)
            self.latin_words.update(a for a in atoms(phrase) if a.isascii() and a.isalpha())
