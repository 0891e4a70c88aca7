"""Word lists, compiled to patterns that stay fast with hundreds of entries."""

import re
from collections.abc import Iterable
from itertools import groupby

# Letters of the scripts that put spaces between words. Thai and CJK have no word edges to match.
SPACED = "A-Za-z\u00c0-\u024f\u0370-\u06ff\u1e00-\u1eff"
_SPACED_LETTER = re.compile(f"[{SPACED}]")


def split_list(text: str) -> list[str]:
    """The entries of a word list, which is written with commas or line breaks between them."""
    return [entry for part in re.split("[,\n]", text) if (entry := part.strip())]


def any_phrase(phrases: Iterable[str]) -> str:
    """A pattern for the longest of `phrases`, as whole words. One that ends in `*` is a stem."""
    branches = []
    # `re` tries alternatives in turn, so sharing the first character skips most of them at once.
    for first, group in groupby(sorted(set(phrases)), key=lambda phrase: phrase[0]):
        start = f"(?<![{SPACED}].)" if _SPACED_LETTER.match(first) else ""
        rests = "|".join(map(_rest, sorted(group, key=len, reverse=True)))
        branches.append(f"{re.escape(first)}{start}(?:{rests})")
    # One shared test for the end of a word: a character class per phrase compiles slowly.
    return f"(?:{'|'.join(branches)})(?:(?<![{SPACED}])|(?![{SPACED}]))"


def _rest(phrase: str) -> str:
    return re.escape(phrase[1:-1]) + r"[^\W\d]*" if phrase[-1] == "*" else re.escape(phrase[1:])
