"""Reads a product's title: its brand, its model, and whether it is an accessory."""

import re
from typing import NamedTuple

from catalog.accessories import MEMORY, Accessories
from catalog.brands import Brands, skip_separators
from catalog.text import ATOM, HAN, aligned, fold, is_han, tidy
from catalog.verticals import Verticals
from catalog.wordlists import any_word

_BANNER = re.compile(r"(?:\s*[【\[][^】\]]{0,30}[】\]])*\s*(?:new )?")
_BRACKETS = re.compile(r"[(\[【][^()\[\]【】]*[)\]】]")
_DIGIT = re.compile("[0-9]")
_TRIM = " -–—,/|:;(【["
_LONGEST_MODEL = 60


class Title(NamedTuple):
    brand: str | None  # one key for all of its spellings
    model: str  # for display: with the brand, and without variant, colour or sales words
    key: str  # the model without the brand, however it is spaced: `mate70pro+`
    is_accessory: bool


def model_key(folded: str) -> str:
    found = ATOM.findall(folded)
    # Numbers stay apart, so that `7 5G` is not `75G`.
    return "".join(
        f"_{atom}" if at and atom[0].isdigit() and found[at - 1][0].isdigit() else atom
        for at, atom in enumerate(found)
    ).replace("plus", "+")


class TitleReader:
    def __init__(self, verticals: Verticals) -> None:
        def listed(name: str) -> str:
            return any_word(verticals.words.get(name, []))

        self.brands = Brands(verticals)
        self.accessories = Accessories(verticals, self.brands)
        self.brand_name = self.brands.name
        colour = listed("colours")
        self.colour = re.compile(colour)
        self._variant = re.compile(f"{MEMORY.pattern}|(?<![{HAN}]){colour}(?![{HAN}])")
        generic = f"{listed('conditions')}|{self.accessories.devices.pattern}"
        self._model_end = re.compile(
            rf"{MEMORY.pattern}|(?:[45]g ?)?(?:{generic})(?! ?\(?[0-9]{{1,2}}[a-z]?(?:\)| |$))"
            rf"|[45]g版|{colour}|,|\|| [-–—] | with |[0-9.]+ ?(?:\"|inch|英寸|mah|mp\b)"
        )
        self._sales_word = re.compile(
            rf"(?<![{HAN}])(?![{HAN}]{{1,5}}版|{listed('editions')})[{HAN}]"
        )

    def read(self, name: str, brand: str | None = None, category: str | None = None) -> Title:
        name, folded = aligned(name)
        is_accessory = self.accessories.is_accessory(folded, category)
        banner = _BANNER.match(folded)
        start = banner.end() if banner and banner.end() < len(folded) else 0
        brand_key, model_start = self._brand(folded, start, brand, is_accessory)
        is_device = not is_accessory and self._is_device(folded, category)
        end = self._device_model_end(folded, model_start) if is_device else None
        if end is not None:
            model = tidy(name[start:end]).rstrip(_TRIM)
            return Title(brand_key, model, model_key(folded[model_start:end]), False)
        kept = self._outside_variants(folded, model_start)
        key = model_key(" ".join(folded[begin:stop] for begin, stop in kept))
        if not key:
            return Title(brand_key, tidy(name), model_key(folded), is_accessory)
        model = name[start:model_start] + " ".join(name[begin:stop] for begin, stop in kept)
        return Title(brand_key, tidy(model).rstrip(_TRIM), key, is_accessory)

    def _brand(
        self, folded: str, start: int, stated: str | None, is_accessory: bool
    ) -> tuple[str | None, int]:
        """The brand's key, and where the rest of the title starts."""
        named, end = self.brands.leading(folded, start)
        stated_key = self.brands.key(stated) if stated else None
        # An accessory's title often starts with the brand that it fits.
        if named and not (is_accessory and stated_key not in (None, named)):
            return named, skip_separators(folded, end)
        prefix = fold(stated or "").strip()
        after = folded[start + len(prefix) : start + len(prefix) + 1]
        if (
            prefix
            and folded.startswith(prefix, start)
            and not (after.isascii() and after.isalpha())
        ):
            start = skip_separators(folded, start + len(prefix))
        return stated_key or None, start

    def _is_device(self, folded: str, category: str | None) -> bool:
        return bool(
            (category and self.accessories.category_verdict(category) is False)
            or self.accessories.devices.search(folded)
            or ((memory := MEMORY.search(folded)) and re.search("[+/]", memory[0]))
            or (memory and self.brands.line_named(folded))
        )

    def _device_model_end(self, folded: str, start: int) -> int | None:
        """Where a device's model name gives way to its variant or to sales words."""
        found = self._model_end.search(folded, start + 1)
        end = found.start() if found else len(folded)
        for bracket in _BRACKETS.finditer(folded, start):
            if bracket.start() < end < bracket.end():
                end = bracket.start()
        digit = _DIGIT.search(folded, start, end)
        if digit and (sales := self._sales_word.search(folded, digit.end(), end)):
            end = sales.start()
        model = folded[start:end].strip(_TRIM)
        # With no number and no Latin name there is no telling a model from a description.
        if not model or len(model) > _LONGEST_MODEL or (not digit and is_han(model[-1])):
            return None
        return end

    def _outside_variants(self, folded: str, start: int) -> list[tuple[int, int]]:
        """The stretches of a title that are neither a memory size nor a colour."""
        cuts = [found.span() for found in self._variant.finditer(folded, start)]
        if not cuts:
            return [(start, len(folded))]
        cuts += [
            bracket.span()
            for bracket in _BRACKETS.finditer(folded, start)
            if MEMORY.search(bracket[0]) or self.colour.fullmatch(bracket[0][1:-1])
        ]
        kept = []
        for begin, end in sorted(cuts):
            if begin > start:
                kept.append((start, begin))
            start = max(start, end)
        return [*kept, (start, len(folded))]
