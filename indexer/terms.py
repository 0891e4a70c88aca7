"""The names of the index's terms and columns, which documents and queries must spell alike.

A plain term is the stem of an atom (see `catalog.text`), or two adjacent stems and a space.
Every other kind has a prefix with a colon, which no atom contains.
"""

import threading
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


@lru_cache(maxsize=1 << 17)
def stem(atom: str) -> str:
    if atom == "+":
        return "plus"
    if len(atom) < _SHORTEST_STEMMED or not (atom.isascii() and atom.isalpha()):
        return atom
    with _STEMMING:
        stemmed: str = _STEMMER.stemWord(atom)
    return stemmed


def pair(left: str, right: str) -> str:
    return f"{left} {right}"


def code_term(code: str) -> str:
    """A GTIN is the same with or without its leading zeros."""
    squeezed = squeeze(code)
    return CODE + (squeezed.lstrip("0") if squeezed.isdigit() and len(squeezed) >= 8 else squeezed)
