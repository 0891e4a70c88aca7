"""Verticals: data files that say what a kind of product is, and which attributes it has."""

import hashlib
from functools import cached_property, lru_cache
from pathlib import Path

from catalog.rows import Row
from catalog.text import fold
from catalog.verticals.detection import Detector
from catalog.verticals.files import GENERAL, build_verticals, read_files
from catalog.verticals.reading import SpecReader
from catalog.verticals.schema import Attribute, Vertical
from catalog.verticals.values import any_of

__all__ = ["Attribute", "Vertical", "Verticals", "load_verticals"]

# Longer values are prose, which carries no link text and would crowd the cache.
MAX_CLEANED_LENGTH = 2000


class Verticals:
    def __init__(self, verticals: dict[str, Vertical], fingerprint: str) -> None:
        self.all = verticals
        self.fingerprint = fingerprint
        self.general = verticals[GENERAL]
        every = verticals.values()
        # Where verticals share a key the general one stands for them, as its range is the widest.
        self.attributes: dict[str, Attribute] = {}
        self.words: dict[str, list[str]] = {}
        for vertical in (self.general, *every):
            for key, attribute in vertical.attributes.items():
                self.attributes.setdefault(key, attribute)
            for name, words in vertical.words.items():
                self.words[name] = list(dict.fromkeys([*self.words.get(name, ()), *words]))
        self.brands = [aliases for vertical in every for aliases in vertical.brands]
        self.synonyms = [line for vertical in every for line in vertical.synonyms]
        self._noise = any_of([pattern for vertical in every for pattern in vertical.noise])
        self._cleaned = lru_cache(maxsize=1 << 16)(self._without_noise)
        self._readers: dict[str, SpecReader] = {}

    def detect(self, row: Row, folded_name: str | None = None) -> Vertical | None:
        """The vertical that `row` belongs to. None means that only the general one applies."""
        name = folded_name or fold(row.name)
        best, best_strength = None, 0
        for vertical, detector in self._detectors:
            # On a tie the later one wins, which is the operator's.
            if (strength := detector.strength(row, name)) and strength >= best_strength:
                best, best_strength = vertical, strength
        return best

    def reader(self, vertical: Vertical) -> SpecReader:
        if vertical.name not in self._readers:
            self._readers[vertical.name] = SpecReader(vertical, self.words, self.clean)
        return self._readers[vertical.name]

    def clean(self, text: str) -> str:
        return self._cleaned(text) if len(text) <= MAX_CLEANED_LENGTH else text.strip()

    def _without_noise(self, text: str) -> str:
        cleaned, count = self._noise.subn("", text.strip())
        return cleaned.strip(" \t\r\n,，|") if count else cleaned

    @cached_property
    def _detectors(self) -> list[tuple[Vertical, Detector]]:
        return [
            (vertical, Detector(vertical.detect, vertical.words.get("accessories", [])))
            for vertical in self.all.values()
            if vertical is not self.general
        ]


def load_verticals(user_folder: Path | None = None) -> Verticals:
    """The bundled verticals, extended and joined by those in `user_folder`."""
    files = read_files(user_folder)
    contents = repr([(path.name, text) for path, text in files.items()])
    return Verticals(build_verticals(files), hashlib.sha256(contents.encode()).hexdigest()[:16])
