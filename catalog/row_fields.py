"""Which field of a row a feed's heading or key stands for."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from catalog.currencies import SIGNS
from catalog.phrases import split_list
from catalog.rows import Availability
from catalog.text import squeeze, tidy

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
NO_PRICE = frozenset(map(squeeze, ["", *split_list(_WORDS["no_price"])]))
TOTALS = frozenset(map(squeeze, split_list(_WORDS["totals"])))
SPREADSHEET_ERRORS = frozenset(_WORDS["spreadsheet_errors"].split())
AVAILABILITY: dict[str, Availability] = {
    squeeze(word): state
    for state, words in _WORDS["availability"].items()
    for word in split_list(words)
}
_HEADINGS = {
    squeeze(heading): (field, rank)
    for field, headings in _WORDS["headings"].items()
    for rank, heading in enumerate(split_list(headings))
}
# `Price (USD)`, `价格/元`, `price_eur`, `Preis in €`
_WITH_NOTE = re.compile(r"(.+?) ?[(（\[【](.*)[)）\]】]\W*")
_WITH_UNIT = re.compile(r"(.+?)(?:[ _/]+(?:in )?([A-Za-z]{3}|万?元)|(?: in)? ?([$€£¥￥]))")
_LONGEST_HEADING = 80
PRICE_FIELDS = ("price", "sale_price", "list_price")


class Heading(NamedTuple):
    field: str
    rank: int  # the lowest wins, among a feed's headings for one field
    unit: str  # what the heading adds, which for a price may be a currency


@lru_cache(maxsize=4096)
def read_heading(text: str) -> Heading | None:
    """None for a heading that is no field's, whose column holds a spec."""
    text = tidy(text).removeprefix("g:")
    if len(text) > _LONGEST_HEADING:
        return None
    if noted := _WITH_NOTE.fullmatch(text) or _WITH_UNIT.fullmatch(text):
        known = _HEADINGS.get(squeeze(noted[1]))
        unit = noted[noted.lastindex or 0]
        is_price = known is not None and known[0] in PRICE_FIELDS
        is_money = is_price and (unit.lower() in SIGNS or unit == "万元")
        if known and (is_money or noted.re is _WITH_NOTE):
            # A plain heading wins over one with a note: `Price` over `Price (net)`.
            rank = known[1] + (0 if is_money else len(_HEADINGS))
            return Heading(known[0], rank, "" if re.search(r"\d", unit) else unit)
    known = _HEADINGS.get(squeeze(text))
    return Heading(*known, "") if known else None
