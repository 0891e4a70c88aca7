"""A family's ID is a hash of its brand and model, so no order of arrival can change it."""

from collections.abc import Sequence

from catalog.consensus import Voice, majority
from catalog.offers import Sheet
from catalog.tables.base import fingerprint

# Above every product ID, which names a family of one, and below what JavaScript would round.
_FIRST_ID = 2**52


def family_of(voices: Sequence[Voice]) -> int | None:
    """None when no name is definite enough to share with other products."""
    if len(voices) == 1:
        return _family(voices[0].sheet)
    return majority(_family(sheet) for _, sheet in voices)


def _family(sheet: Sheet) -> int | None:
    if not (sheet.brand_key and sheet.model_key and sheet.vertical) or sheet.is_accessory:
        return None
    return _FIRST_ID + fingerprint(f"{sheet.brand_key}\n{sheet.model_key}") % _FIRST_ID
