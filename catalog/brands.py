"""Brands under all their names."""

import re
from functools import lru_cache

from catalog.text import fold, squeeze, tidy
from catalog.verticals import Verticals
from catalog.wordlists import any_word

_BETWEEN = re.compile(r"[\s/()\[\]【】|·:,-]*")


class Brands:
    """A brand's key is the squeezed form of its first spelling."""

    def __init__(self, verticals: Verticals) -> None:
        self.spellings: dict[str, list[str]] = {}
        self._keys: dict[str, str] = {}
        for group in verticals.brands:
            known = (self._keys[name] for name in map(squeeze, group) if name in self._keys)
            key = next(known, squeeze(group[0]))
            # A later group is the operator's, whose first spelling is then the one shown.
            self.spellings[key] = list(dict.fromkeys([*group, *self.spellings.get(key, [])]))
            self._keys |= dict.fromkeys(map(squeeze, group), key)
        self._sub_brands = {
            (self._key(owner), self._key(brand)) for owner, brand in _pairs(verticals, "sub_brands")
        }
        self._lines = {fold(line): self._key(owner) for owner, line in _pairs(verticals, "lines")}
        self._name = re.compile(any_word(n for group in self.spellings.values() for n in group))
        self._line = re.compile(any_word(self._lines))
        self.mention = re.compile(f"{self._name.pattern}|{self._line.pattern}")
        self.key = lru_cache(maxsize=50_000)(self._key)

    def _key(self, written: str) -> str:
        whole = squeeze(written)
        if whole in self._keys:
            return self._keys[whole]
        # Shops write both names at once: `华为（HUAWEI）`.
        keys = {self._keys.get(squeeze(part)) for part in re.split(r"[/()]", fold(written)) if part}
        return (keys.pop() if len(keys) == 1 else None) or whole

    def name(self, written: str) -> str:
        known = self.spellings.get(self.key(written))
        return known[0] if known else tidy(written)

    def line_named(self, folded: str) -> bool:
        return self._line.search(folded) is not None

    def leading(self, folded: str, start: int) -> tuple[str | None, int]:
        """The known brand that the text names at `start`, and where its names end."""
        brand, end = None, start
        while found := self._name.match(folded, skip_separators(folded, end)):
            key = self.key(found[0])
            if brand not in (None, key) and (brand, key) not in self._sub_brands:
                break
            brand, end = key, found.end()
        if brand is None and (line := self._line.match(folded, start)):
            return self._lines[line[0]], start
        return brand, end


def skip_separators(text: str, start: int) -> int:
    found = _BETWEEN.match(text, start)
    return found.end() if found else start


def _pairs(verticals: Verticals, name: str) -> list[tuple[str, str]]:
    parts = (entry.partition(">") for entry in verticals.words.get(name, []))
    return [(owner.strip(), owned.strip()) for owner, _, owned in parts]
