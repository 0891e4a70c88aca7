"""Compares model and part numbers, which shops lengthen with colours, regions and series."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from catalog.matching.traits import Traits, colours_abbreviated

_PARTS = re.compile(r"([a-z]*)(.*[0-9])(.*)")
_DIGITS = re.compile("[0-9]+")


class Kinship(IntEnum):
    NONE = 0
    RIVAL = 1  # one series, another number or another ending: DSC-T300 and DSC-T700
    COUSIN = 2  # the same but for an ending that cannot be explained
    EXTENDED = 3  # one adds something that the titles explain, such as their colour
    EQUAL = 4


_WORTH = {Kinship.EQUAL: 1.0, Kinship.EXTENDED: 0.86, Kinship.COUSIN: 0.66}
_DEFINITENESS = (0.0, 0.1, 0.4, 0.68, 0.85, 1.0)  # by length
_LONG_CODE = 6
_OUTSIDE_TITLE = 0.9  # of the worth of a code that stands whole in the title


class CodeComparison(NamedTuple):
    evidence: float  # from 0 to 1: of the best code that they share
    looseness: float  # from 0 to 1: how much worse than the best the other related codes agree
    has_rivals: bool
    sides_with_own: int  # how many of the two have a code unrelated to any of the other's
    both_have_own_model: bool  # and that code is long, with letters: no shop's article number


def compare_codes(one: Traits, other: Traits) -> CodeComparison:
    evidence = 0.0
    worth: tuple[dict[str, float], dict[str, float]] = {}, {}
    rivals = []
    for code in one.codes:
        for other_code in other.codes:
            kin = kinship(code, other_code, one, other)
            if kin == Kinship.RIVAL:
                rivals.append((code, other_code))
            elif kin:
                evidence = max(evidence, _WORTH[kin] * min(map(definiteness, (code, other_code))))
                for side, each in zip(worth, (code, other_code), strict=True):
                    side[each] = max(side.get(each, 0.0), _WORTH[kin])
    for side, titled, rest in ((worth[0], one, other), (worth[1], other, one)):
        for code in titled.codes:
            if side.get(code) != 1:
                for loose, kin in _kin_outside_codes(code, titled, rest):
                    found = _OUTSIDE_TITLE * _WORTH[kin]
                    evidence = max(evidence, found * min(map(definiteness, (code, loose))))
                    side[code] = max(side.get(code, 0.0), found)
    related = [*worth[0].values(), *worth[1].values()]
    return CodeComparison(
        evidence,
        max(related) - min(related) if related else 0.0,
        any(_are_rivals(left, right, *worth) for left, right in rivals),
        (len(worth[0]) < len(one.codes)) + (len(worth[1]) < len(other.codes)),
        _has_own_model(one, worth[0]) and _has_own_model(other, worth[1]),
    )


def _has_own_model(traits: Traits, related: dict[str, float]) -> bool:
    own = (code for code in traits.codes if code not in related)
    return any(len(code) >= _LONG_CODE and not code.isdigit() for code in own)


def _kin_outside_codes(code: str, owner: Traits, other: Traits) -> Iterator[tuple[str, Kinship]]:
    for loose in (*other.spaced_codes, *other.described_codes):
        if loose[:2] in code and (kin := kinship(code, loose, owner, other)) >= Kinship.EXTENDED:
            yield loose, kin
    if code in other.words:
        yield code, Kinship.EQUAL


def _are_rivals(left: str, right: str, lefts: dict[str, float], rights: dict[str, float]) -> bool:
    """Unless one of them has its own match. Two colours of a model stay rivals beside its name."""
    least = _OUTSIDE_TITLE if parts(left)[1] == parts(right)[1] else _WORTH[Kinship.COUSIN]
    return lefts.get(left, 0.0) < least and rights.get(right, 0.0) < least


@lru_cache(maxsize=100_000)
def parts(code: str) -> tuple[str, str, str]:
    """The letters before the first digit, the rest up to the last digit, and the ending."""
    found = _PARTS.fullmatch(code)
    return (found[1], found[2], found[3]) if found else (code, "", "")


@lru_cache(maxsize=100_000)
def main_number(code: str) -> str:
    return max(_DIGITS.findall(code), key=len, default="")


def definiteness(code: str) -> float:
    """From 0 to 1: how unlikely two different products are to share this code."""
    return _DEFINITENESS[min(len(code) - code.isdigit(), len(_DEFINITENESS) - 1)]


def kinship(code: str, other: str, owner: Traits, other_owner: Traits) -> Kinship:
    if code == other:
        return Kinship.EQUAL
    series, number, ending = parts(code)
    other_series, other_number, other_ending = parts(other)
    if bool(series) != bool(other_series) and len(number + min(ending, other_ending, key=len)) < 4:
        return Kinship.NONE  # a bare 500 is in every maker's range
    same_series = series.endswith(other_series) or other_series.endswith(series)
    is_lengthened = series.startswith(other_series) or other_series.startswith(series)
    if number and number == other_number and (same_series or is_lengthened):
        explained = _endings_agree(ending, other_ending, owner, other_owner)
        if explained is None or not same_series:
            return Kinship.COUSIN
        return Kinship.EXTENDED if explained else Kinship.RIVAL
    short, long = sorted((code, other), key=len)
    if len(short) >= max(5, len(long) // 3) and short in long:
        extra = long.removeprefix(short)
        if _is_colour(extra, owner.colours | other_owner.colours):
            return Kinship.EXTENDED
        return Kinship.EXTENDED if len(long) - len(short) != 1 else Kinship.COUSIN
    same_family = number == other_number and _shared_start(series, other_series) > 1
    if same_family or (series == other_series and (series or len(code) == len(other))):
        return Kinship.RIVAL
    return Kinship.NONE


def _endings_agree(ending: str, other: str, owner: Traits, other_owner: Traits) -> bool | None:
    """None when there is no telling."""
    if ending == other:
        return True
    shared = _shared_start(ending, other)
    colours = owner.colours | other_owner.colours
    if shared == min(len(ending), len(other)):
        longer = max(ending, other, key=len)
        extra = longer[shared:]
        is_word = extra in owner.words or extra in other_owner.words
        if is_word or any(_is_colour(longer[at:], colours) for at in range(shared + 1)):
            return True
        # After a colour, more letters name a region or a package: `/XAA`.
        return True if shared and len(extra) > 1 else None
    if any(
        _is_colour(ending[at:], colours) and _is_colour(other[at:], colours)
        for at in range(shared + 1)
    ):
        return True
    return None if shared and owner.colours & other_owner.colours else False


def _shared_start(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _is_colour(ending: str, colours: frozenset[str]) -> bool:
    return not colours.isdisjoint(colours_abbreviated(ending))
