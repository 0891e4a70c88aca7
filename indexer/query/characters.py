"""Which common Chinese characters sound alike, and which look alike."""

import os
from collections import defaultdict
from functools import cache
from importlib.resources import files

# Sounds that many speakers do not tell apart, and that input methods therefore confuse.
_BLURS = (("zh", "z"), ("ch", "c"), ("sh", "s"), ("ing", "in"), ("eng", "en"))


class Characters:
    def __init__(self) -> None:
        os.environ.setdefault("PYPINYIN_NO_PHRASES", "1")  # a large table that we do not use
        from pypinyin import Style, pinyin
        from pypinyin.contrib.tone_convert import to_normal
        from pypinyin.pinyin_dict import pinyin_dict

        plain = cache(to_normal)
        self._readings: dict[str, list[str]] = {}
        self._shapes: dict[str, set[str]] = {}
        self.by_syllable: dict[str, list[str]] = defaultdict(list)
        self._by_blurred: dict[str, list[str]] = defaultdict(list)
        self._by_shape: dict[str, list[str]] = defaultdict(list)
        table = files(__package__).joinpath("data/shapes.tsv").read_text(encoding="utf-8")
        for line in table.splitlines():
            if line.startswith("#"):
                continue
            char, corners, cangjie, phonetics = line.split("\t")
            # Readings after the first three are archaic.
            written = pinyin_dict.get(ord(char), "").split(",")[:3]
            self._readings[char] = list(dict.fromkeys(plain(r) for r in written if r))
            for syllable in self._readings[char]:
                self.by_syllable[syllable].append(char)
            for sound in {_blurred(syllable) for syllable in self._readings[char][:2]}:
                self._by_blurred[sound].append(char)
            self._shapes[char] = _shape_keys(corners, cangjie, phonetics)
            for key in self._shapes[char]:
                self._by_shape[key].append(char)
        for typed, syllable in (("lue", "lve"), ("nue", "nve")):
            self.by_syllable[typed] = self.by_syllable[syllable]
        self.by_syllable = {s: chars for s, chars in self.by_syllable.items() if _has_vowel(s)}
        self.confusable = cache(self._confusable)
        self.alike_in_sound = cache(self._alike_in_sound)
        self._sounds = _Sounds(self)
        self._rare_reading = lambda char: pinyin(char, style=Style.NORMAL)[0]

    def readings(self, char: str) -> list[str]:
        """Commonest first."""
        return self._readings.get(char) or self._rare_reading(char)

    def sounds(self, text: str) -> str:
        """With each character replaced by one that stands for all that are mostly read like it."""
        return text.translate(self._sounds)

    def _alike_in_sound(self, char: str) -> list[str]:
        return [other for other, likely in self.confusable(char).items() if likely == 1]

    def _confusable(self, char: str) -> dict[str, float]:
        """What may have been meant by `char`, each with how likely the slip is, from 0 to 1."""
        likely: dict[str, float] = {}
        for key in self._shapes.get(char, ()):
            likely |= dict.fromkeys(self._by_shape[key], 0.3)
        readings = self.readings(char)
        for reading in readings[:2]:
            for other in self._by_blurred.get(_blurred(reading), ()):
                same = self._readings[other][0] == readings[0]
                likely[other] = max(likely.get(other, 0), 1.0 if same else 0.3)
        likely.pop(char, None)
        return likely


class _Sounds(dict[int, int]):
    def __init__(self, table: Characters) -> None:
        self._table = table
        self._first_with: dict[str, int] = {}

    def __missing__(self, code: int) -> int:
        reading = self._table.readings(chr(code))[0]
        self[code] = first = self._first_with.setdefault(reading, code)
        return first


@cache
def characters() -> Characters:
    return Characters()


def _has_vowel(syllable: str) -> bool:
    return any(vowel in syllable for vowel in "aeiouv")


def _blurred(syllable: str) -> str:
    for clear, blurred in _BLURS:
        syllable = syllable.replace(clear, blurred)
    return syllable


def _shape_keys(corners: str, cangjie: str, phonetics: str) -> set[str]:
    """Characters look alike if they share an outline, a phonetic part, or all parts but one."""
    keys = {f"phonetic {number}" for number in phonetics.split()}
    if corners:
        keys.add(f"corners {corners}")
    keys.add(f"parts {cangjie}")
    if len(cangjie) == 3:
        keys.add(f"beside the radical {cangjie[1:]}")
    if len(cangjie) > 3:
        keys |= {f"parts {cangjie[:at]}{cangjie[at + 1 :]}" for at in range(len(cangjie))}
    return keys
