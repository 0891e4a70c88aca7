"""The names of the index's terms and columns, which documents and queries must spell alike.

A plain term is the stem of an atom (see `catalog.text`), or two adjacent stems and a space.
Every other kind has a prefix with a colon, which no atom contains.
"""

import threading
from collections.abc import Collection, Iterable
from functools import lru_cache

import Stemmer

from catalog.text import squeeze

WRITTEN = "w:"  # a word or number of a name, brand or category, unstemmed
PHRASE_END = "e:"  # ends a phrase of the name: a head noun, or the last part of a model
MODEL = "m:"
BRAND = "b:"
CODE = "c:"
NAME_START = "is:name"  # opens each name, so that `Near` can keep a search within names
BRANDED = "is:branded"
ACCESSORY = "is:accessory"

PRICE_COLUMN = "price."  # and the currency
SPEC_COLUMN = "spec."  # and the label
SPEC_LABELS_COLUMN = "spec_labels"

_STEMMER = Stemmer.Stemmer("english", 0)
_STEMMING = threading.Lock()
# The stemmer is for prose. It would turn the `s` of `6s` into nothing, and `ms` into `m`.
_SHORTEST_STEMMED = 4


def stem(atom: str) -> str:
    if len(atom) < _SHORTEST_STEMMED:
        return "plus" if atom == "+" else atom
    return _stemmed(atom) if atom.isascii() and atom.isalpha() else atom


@lru_cache(maxsize=1 << 16)
def _stemmed(word: str) -> str:
    with _STEMMING:
        stemmed: str = _STEMMER.stemWord(word)
    return stemmed


def pair(left: str, right: str) -> str:
    return f"{left} {right}"


def pairs(lefts: Iterable[str], rights: Collection[str]) -> list[str]:
    """Each of `lefts` with each of `rights`."""
    return [f"{left} {right}" for left in lefts for right in rights]


def code_term(code: str) -> str:
    """A GTIN is the same with or without its leading zeros."""
    squeezed = squeeze(code)
    return CODE + (squeezed.lstrip("0") if squeezed.isdigit() and len(squeezed) >= 8 else squeezed)
