"""A family's ID is a hash of its brand and model, so no order of arrival can change it."""

import re
from collections.abc import Sequence

from catalog.accessories import MEMORY
from catalog.consensus import Voice, majority
from catalog.rows import Row
from catalog.tables.base import fingerprint
from catalog.text import squeeze
from catalog.titles import Title, TitleReader

# Shops add this to a model's name or leave it out as they please.
NETWORK = re.compile(r"_?([45]g)$")

# Above every product ID, which names a family of one, and below what JavaScript would round.
_FIRST_ID = 2**52
_HAS_DIGIT = re.compile("[0-9]").search
_LATIN_NAME = re.compile("[a-z+]").match


def family_key(row: Row, title: Title, vertical: str | None, titles: TitleReader) -> str | None:
    """The brand and model, or None if the title is too vague to share them with any other."""
    if not (title.brand or vertical) or (title.is_accessory and not row.brand):
        return None
    key = NETWORK.sub("", title.key)
    telling = titles.accessories.devices.sub("", MEMORY.sub("", key))
    if not _HAS_DIGIT(telling):
        # `MIX Fold` is a model, but `Smartphone` and a bare `iPhone` are kinds of thing.
        is_device = vertical and title.brand and not title.is_accessory
        if not (is_device and _LATIN_NAME(squeeze(titles.brands.mention.sub("", telling)))):
            return None
    return f"{title.brand or ''}{key}"


def family_of(voices: Sequence[Voice]) -> int | None:
    """None for a product that is a family by itself."""
    key = voices[0].sheet.family_key
    if len(voices) > 1:
        key = majority(sheet.family_key for _, sheet in voices)
    return _FIRST_ID + fingerprint(key) % _FIRST_ID if key else None
