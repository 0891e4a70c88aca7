"""What URLs have in common: `/p/red-kettle-12.html` and `/p/toaster-7.html` are one shape.

A shape is what a crawl learns yields for. A family is coarser, and is what a crawl gives up on:
every combination of filters on one kind of list is the same family.
"""

import re
from typing import NamedTuple

from catalog.tables.base import fingerprint
from crawler.words import ASIDES, FOLDERS, PAGING_PARAMETERS

_MOST_SEGMENTS = 4
_DEEPEST_PATH = 12
_MOST_REPEATS = 2
_MOST_PARAMETERS = 8
_WORDS = re.compile("[a-z]+")
_SECTION = re.compile("[a-z]+(?:[-_][a-z]+)?")
_ENDS_IN_NUMBER = re.compile(r"(?:^|[-_])[a-z]?\d+$")
_TELLING = ASIDES | FOLDERS


class Shape(NamedTuple):
    key: int
    family: int
    filters: int  # parameters other than the page number
    is_aside: bool
    is_runaway: bool  # relative links that pile up, or filters without end


def shape_of(url: str) -> Shape:
    """`url` is canonical."""
    path, _, query = url.split("/", 3)[3].lower().partition("?")
    segments = path.split("/")
    general = [
        _general(segment, is_section=at == 0 and len(segments) > 1 and bool(segments[1]))
        for at, segment in enumerate(segments)
    ]
    if len(general) > _MOST_SEGMENTS:
        general[_MOST_SEGMENTS - 1 : -1] = []
    names = [pair.partition("=")[0] for pair in query.split("&")] if query else []
    filters = [name for name in names if name not in PAGING_PARAMETERS]
    pattern = "/".join(general)
    return Shape(
        key=fingerprint(f"{pattern}?{'&'.join(names) if len(filters) < 3 else '*'}"),
        family=fingerprint(f"{pattern}?{min(len(filters), 2)}"),
        filters=len(filters),
        is_aside=not ASIDES.isdisjoint(_WORDS.findall(pattern)),
        is_runaway=len(segments) > _DEEPEST_PATH
        or len(names) > _MOST_PARAMETERS
        or any(len(each) > 2 and segments.count(each) > _MOST_REPEATS for each in segments),
    )


def _general(segment: str, *, is_section: bool) -> str:
    stem, dot, extension = segment.rpartition(".")
    if not (dot and extension.isalpha()):
        stem, extension = segment, ""
    if stem in ("", "index") or stem in _TELLING or (is_section and _SECTION.fullmatch(stem)):
        return segment
    words = _WORDS.findall(stem)
    # Only at the end, as in `kettle-reviews-12`: earlier words belong to the product's name.
    telling = words[-1] if words and words[-1] in _TELLING else ""
    return f"{'*' * bool(words)}{telling}{'0' * bool(_ENDS_IN_NUMBER.search(stem))}.{extension}"
