"""The one text normaliser, and the atoms that search and matching cut text into.

An atom is a Han character, a run of letters, a number, or a `+` that belongs to a model name.
`Mate60Pro+` and `mate 60 pro +` have the same atoms, which is why spacing does not matter.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import opencc

HAN = "\u3400-\u9fff"
HAN_RUN = re.compile(f"[{HAN}]+")
# Kana and Hangul are written without reliable spaces too, so each character is an atom.
_UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7af"
_LETTER = f"[^\\W\\d_{_UNSPACED}]"
ATOM = re.compile(
    f"[{_UNSPACED}]|[0-9]+(?:\\.[0-9]+)?|{_LETTER}+"
    # A plus that ends a model name, not one that joins amounts as in `12GB+256GB`.
    r"|(?<=[a-z0-9])\+(?![0-9])|(?<=[a-z0-9] )\+(?! ?[a-z0-9])|(?<=[a-z0-9])\+(?=[45]g(?!b))"
)
_SPECIAL_FOLDS = {"ø": "o", "đ": "d", "ł": "l", "æ": "ae", "œ": "oe", "ı": "i"} | dict.fromkeys(
    "™®©℠", " "
)


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


class _FoldTable(dict[int, str]):
    """Each character's folded form, worked out the first time it is seen."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        folded = unicodedata.normalize("NFKC", _SPECIAL_FOLDS.get(char.lower(), char)).casefold()
        if HAN_RUN.fullmatch(folded):
            folded = _simplifier().convert(folded)
        elif unicodedata.category(char) in ("Cf", "Cs"):
            folded = ""
        elif not re.match(f"[{_UNSPACED}]", folded):
            parts = unicodedata.normalize("NFD", folded)
            folded = "".join(part for part in parts if not unicodedata.combining(part))
        if len(folded) != 1:
            _RESIZED.add(char)
        self[code] = folded
        return folded


_FOLDS = _FoldTable()
_RESIZED: set[str] = set()  # the characters seen so far that fold into none or several


def fold(text: str) -> str:
    """`text` in lower case, half width and simplified Chinese, with no accents."""
    return text.lower() if text.isascii() else text.translate(_FOLDS)


def aligned(text: str) -> tuple[str, str]:
    """`text`, nearly as written, and its folded form. A place in one is the same in the other."""
    folded = fold(text)
    if not text.isascii() and not _RESIZED.isdisjoint(text):
        text = "".join([fold(char) if char in _RESIZED else char for char in text])
    return text, folded


def atoms(text: str) -> list[str]:
    return ATOM.findall(fold(text))


def squeeze(text: str) -> str:
    """A key that is equal for texts that differ only in case, width, spacing and punctuation."""
    return "".join(atoms(text))


def is_han(atom: str) -> bool:
    return "\u3400" <= atom[0] <= "\u9fff"


class Span(NamedTuple):
    """An atom, and where it stands in the text as written."""

    atom: str
    start: int
    end: int


def spans(text: str) -> list[Span]:
    if text.isascii():
        return [Span(found[0], *found.span()) for found in ATOM.finditer(text.lower())]
    pieces = [_FOLDS[ord(char)] for char in text]
    origins = [at for at, piece in enumerate(pieces) for _ in piece]
    return [
        Span(found[0], origins[found.start()], origins[found.end() - 1] + 1)
        for found in ATOM.finditer("".join(pieces))
    ]


def tidy(text: str) -> str:
    """`text` for display: on one line, with single spaces."""
    return " ".join(text.split())
