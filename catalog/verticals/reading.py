"""Finds the specs of a row that hold a vertical's attributes, and reads the best for each."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from catalog.rows import Attributes, Row
from catalog.text import fold, tidy
from catalog.verticals.detection import label_key
from catalog.verticals.schema import Source, Vertical
from catalog.verticals.values import Value, ValueReader

MAX_READ_LENGTH = 600
_NOTED = re.compile(r"(.+?) ?(?:[(\[]([^()\[\]]+)[)\]]|[/,] ?([^ /,]+)) ?:?")


class _Use(NamedTuple):
    """One way in which a spec label yields an attribute. The lowest rank that reads wins."""

    rank: int
    key: str
    source: Source | None = None
    bare_factor: float | None = None


class SpecReader:
    def __init__(
        self, vertical: Vertical, words: Mapping[str, list[str]], clean: Callable[[str], str]
    ) -> None:
        self.values = {key: ValueReader(each, words) for key, each in vertical.attributes.items()}
        self._named = [reader for reader in self.values.values() if reader.attribute.in_name]
        numbers = [each.attribute for each in self._named if each.attribute.units]
        units = {unit[0] for each in numbers for unit in (*each.units, *each.spec_units)}
        # Most names state no amount at all, and one quick search spares them every pattern.
        self._states_amount = re.compile(f"[0-9][ -]?[{re.escape(''.join(units))}+/]").search
        self._named_without_units = [each for each in self._named if not each.attribute.units]
        self._notes = frozenset(map(label_key, words.get("label_notes", ())))
        self._clean = clean
        self._uses: list[_Use] = []
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for key, attribute in vertical.attributes.items():
            bare = 1 if attribute.bare or not attribute.units else None
            for label in attribute.labels:
                self._add(label, key, None, bare)
            for source in attribute.also:
                for label in source.labels:
                    self._add(label, key, source, None)
        # Labels and values repeat from row to row, so nearly every row is read from these.
        self._uses_of = lru_cache(maxsize=1 << 16)(self._find_uses)
        self._value_of = lru_cache(maxsize=1 << 16)(self._read)

    def read(self, row: Row, folded_name: str) -> Attributes:
        attributes = self._from_specs(row) if row.specs else {}
        has_amount = self._states_amount(folded_name)
        for reader in self._named if has_amount else self._named_without_units:
            key = reader.attribute.key
            # Variants often share one spec table, and then only the name tells them apart.
            if reader.attribute.variant or key not in attributes:
                value = reader.from_name(folded_name)
                if value is not None:
                    attributes[key] = value
        return attributes

    def _from_specs(self, row: Row) -> Attributes:
        uses_of, section_of = self._uses_of, row.spec_sections.get
        found = [
            (use, text)
            for label, text in row.specs.items()
            for use in uses_of(label, section_of(label))
        ]
        found.sort(key=lambda pair: pair[0].rank)
        attributes: Attributes = {}
        for (rank, key, source, bare_factor), text in found:
            if key in attributes or (source and source.beside and not _has(row, source.beside)):
                continue
            value = self._value_of(rank, text[:MAX_READ_LENGTH], bare_factor)
            if value is not None:
                attributes[key] = value.copy() if isinstance(value, list) else value
        return attributes

    def _add(self, label: str, key: str, source: Source | None, bare: float | None) -> None:
        self._by_key[label_key(label)].append(len(self._uses))
        self._uses.append(_Use(len(self._uses), key, source, bare))

    def _known(self, label: str) -> list[_Use]:
        return [self._uses[rank] for rank in self._by_key.get(label_key(label), ())]

    def _find_uses(self, label: str, section: str | None) -> list[_Use]:
        """A label is looked up with its heading, then alone, then without a note in brackets."""
        uses = (self._known(f"{section} {label}") if section else []) or self._known(label)
        if uses or not (noted := _NOTED.fullmatch(tidy(fold(label[:MAX_READ_LENGTH])))):
            return uses
        stem, note = noted[1], (noted[2] or noted[3]).strip()
        if label_key(note) in self._notes:
            return self._known(stem)
        for use in self._known(stem):
            attribute = self.values[use.key].attribute
            if factor := attribute.units.get(note) or attribute.spec_units.get(note):
                uses.append(use._replace(bare_factor=factor))
        return uses or self._known(f"{note} {stem}")

    def _read(self, rank: int, text: str, bare_factor: float | None) -> Value | None:
        use = self._uses[rank]
        reader, text = self.values[use.key], tidy(self._clean(text))
        if not (use.source and use.source.pattern):
            return reader.from_spec(text, bare_factor)
        matches = list(re.finditer(use.source.pattern, fold(text)))
        if not matches:
            return use.source.otherwise if any(map(str.isalnum, text)) else None
        if len(matches) == 1 or not reader.attribute.variant:
            return reader.from_match(matches[0])
        values = [reader.from_match(found) for found in matches]
        return reader.checked([*sorted({v for v in values if isinstance(v, int | float)})])


def _has(row: Row, labels: list[str]) -> bool:
    return not set(map(label_key, labels)).isdisjoint(map(label_key, row.specs))
