"""The notation of synonyms: `a, b, c` works every way, and `a => b, c` one way."""

import re
from typing import NamedTuple

from catalog.errors import UserError
from catalog.text import atoms, fold


class Synonym(NamedTuple):
    typed: list[str]
    also_finds: list[str]


def parse_synonym(text: str) -> Synonym:
    sides = [
        [phrase.strip() for phrase in re.split("[,、]", side) if atoms(phrase)]
        for side in re.split("=>|->|→", fold(text))
    ]
    if len(sides) == 1 and len(sides[0]) > 1:
        return Synonym(sides[0], sides[0])
    if len(sides) == 2 and all(sides):
        return Synonym(*sides)
    raise UserError(f"`{text}` is no synonym rule. Write `sofa, couch` or `torch => flashlight`.")
