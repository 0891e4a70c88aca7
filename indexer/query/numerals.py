"""Numbers as shoppers type them: `1,299`, `2.5k`, `1万5`, `三千五`."""

import re

from catalog.units import parse_number

_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "k": 1000}
_ARABIC = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]{1,10}(?:\.[0-9]{1,4})?"
NUMERAL = (
    rf"(?<![0-9.])(?:(?:{_ARABIC})(?:[千万](?!像素)[0-9]?|k(?![a-z]))?(?![0-9])"
    r"|[一二两三四五六七八九十百千][零一二两三四五六七八九十百千万]{0,9})"
)
_PIECE = re.compile(f"{_ARABIC}|.")


def read_numeral(text: str) -> float:
    """The value of a match of `NUMERAL`."""
    total, pending, last_power = 0.0, 0.0, 10
    for piece in _PIECE.findall(text):
        if piece in _POWERS:
            last_power = _POWERS[piece]
            total = (
                ((total + pending) or 1) * last_power
                if piece == "万"
                else total + (pending or 1) * last_power
            )
            pending = 0
        elif piece == "零":
            last_power = 10
        else:
            pending = _DIGITS[piece] if piece in _DIGITS else parse_number(piece)
    # A last digit stands one place below the power before it: 三千五 is 3,500.
    return total + pending * last_power / 10
