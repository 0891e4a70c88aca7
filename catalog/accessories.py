"""Tells a product from a thing bought for one, by the structure of its title."""

import re
from functools import lru_cache

from catalog.brands import Brands
from catalog.text import HAN, fold
from catalog.verticals import Verticals
from catalog.wordlists import any_word

# `256GB`, `512G`, `12GB+256GB`, `16+512`. A bare `4G` or `5G` is a network.
MEMORY = re.compile(
    r"(?<![0-9.])(?:[0-9]{1,2} ?(?:gb?|bg)? ?[+/] ?(?:(?:16|32|64|128|256|512|1024) ?(?:gb?)?"
    r"|[12] ?tb?)|[0-9]{1,4} ?[gt]b|(?:32|64|128|256|512)g)(?![a-z0-9])(?: ?r[ao]m\b)?"
)
_MODEL_NUMBER = r"[a-z]+[ -]?[0-9]"
_PHRASE_END = re.compile(rf" ?(?:$|[,;(/|&+]|- |[0-9]|and |in [a-z])|(?<=[{HAN}])[^{HAN}]")
_AMOUNT_BEFORE = re.compile(r"(?:[0-9] ?(?:mah|wh?|毫安时?|瓦)\W*\w{0,4}|大|dual.|tri.|quad.)$")
_COUNTED_SET = re.compile("[0-9一两三四件全整成配手]套")  # 13套 counts sets; it is no cover


class Accessories:
    def __init__(self, verticals: Verticals, brands: Brands) -> None:
        def listed(name: str, plural: bool = False) -> str:
            return any_word(verticals.words.get(name, []), plural=plural)

        self._brands = brands
        self.fits = re.compile(listed("fits"))
        self.includes = re.compile(listed("includes"))
        self.devices = re.compile(listed("devices", True))
        self._accessory = re.compile(listed("accessories", True))
        self._part = re.compile(listed("parts", True))
        self._part_of_device = re.compile(  # 手机数据线
            f"(?:{self.devices.pattern})(?<=[{HAN}])(?:{self._part.pattern})(?![{HAN}])"
        )
        # `Laptop Cooler`, but not `Laptop Studio` or `Phone Unlocked`.
        continuing = "|".join(map(listed, ("colours", "conditions", "model_words", "includes")))
        self._describes_device = re.compile(
            f"(?:{self.devices.pattern})(?<=[a-z]) (?!{continuing}|{self.devices.pattern}"
            f"|{self.fits.pattern}|{brands.mention.pattern}|[a-z]+[0-9])[a-z]{{4}}"
        )
        self._colour = re.compile(" " + listed("colours"))
        self._accessory_category = re.compile(listed("accessory_categories"))
        self._target = re.compile(
            rf"[\s:【\[(]*(?:(?:the|all|most|select|new) )?"
            rf"(?:{brands.mention.pattern}|{self.devices.pattern}|{_MODEL_NUMBER})"
        )
        self.category_verdict = lru_cache(maxsize=20_000)(self._category_verdict)

    def is_accessory(self, folded: str, category: str | None) -> bool:
        verdict = self.category_verdict(category) if category else None
        if verdict:
            return True
        fits = self.fits.search(folded)
        own = self._without_extras(folded, fits)
        if any(self._is_head(own, found) for found in self._accessory.finditer(own)):
            return True
        names_itself = own[: fits.start()] if fits else own
        if verdict is False:
            return False
        if self._part_of_device.search(own) and not MEMORY.search(own):
            return True
        if self._names_a_device(names_itself):
            return False
        if self._describes_device.search(names_itself):
            return True
        if fits and self._target.match(folded, fits.end()):
            return True
        return any(
            _PHRASE_END.match(own, found.end()) or self._ends_before_modifier(own, found.end())
            for found in self._part.finditer(own)
            if not _AMOUNT_BEFORE.search(own, max(0, found.start() - 14), found.start())
            and not _COUNTED_SET.match(own, max(0, found.start() - 1))
            # One character, such as 套, is a part only of something that the title names.
            and (len(found[0]) > 1 or self._mentions_device(own, found.start()))
        )

    def asked_for(self, folded_query: str) -> bool:
        return bool(
            self._accessory.search(folded_query)
            or self._part.search(folded_query)
            or self.fits.search(folded_query)
            or self._describes_device.search(folded_query)
        )

    def _category_verdict(self, category: str) -> bool | None:
        """True for a category of accessories, False for one of devices, None for any other."""
        *parents, leaf = (part.strip() for part in fold(category).split(">"))
        if any(found.end() == len(leaf) for found in self.devices.finditer(leaf)):
            return False
        # `Phones & Accessories` holds both.
        return (
            any(
                self._accessory_category.search(part) and not re.search("[&、/,及与和]| and ", part)
                for part in (*parents, leaf)
            )
            or None
        )

    def _without_extras(self, folded: str, fits: re.Match[str] | None) -> str:
        """The title without what comes in the box: `with charging case`, `送手机壳`."""
        extra = self.includes.search(folded)
        if extra is None or (fits and fits.start() <= extra.start() < fits.end()):
            return folded
        if extra[0].isascii():
            return folded[: extra.start()]
        return f"{folded[: extra.start()]} {folded[extra.end() :].lstrip().partition(' ')[2]}"

    def _is_head(self, text: str, found: re.Match[str]) -> bool:
        """False where the word only describes another noun, as in `stand mixer` or `支架式台灯`."""
        return bool(
            _PHRASE_END.match(text, found.end())
            or self._ends_before_modifier(text, found.end())
            or self._mentions_device(text, found.end())
        )

    def _ends_before_modifier(self, text: str, end: int) -> bool:
        return bool(self._colour.match(text, end) or self.fits.match(text, end + 1))

    def _mentions_device(self, text: str, end: int) -> bool:
        return bool(self.devices.search(text, 0, end) or self._brands.mention.search(text, 0, end))

    def _names_a_device(self, text: str) -> bool:
        if MEMORY.search(text):
            return True
        # `5G手机 大电池` is a phone. `手机 电池` is not: there the part follows at once.
        return any(
            _PHRASE_END.match(text, found.end()) and not self._part.match(text, found.end() + 1)
            for found in self.devices.finditer(text)
        )
