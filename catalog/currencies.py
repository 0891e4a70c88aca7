"""Which currency a sign stands for, given what is known of the site."""

import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from catalog.phrases import split_list

PRICE_WORDS: dict[str, Any] = tomllib.loads(
    Path(__file__).with_name("price_words.toml").read_text("utf-8")
)
CODES = frozenset(PRICE_WORDS["codes"].split())
SIGNS: dict[str, list[str]] = {code.lower(): [code] for code in CODES} | {
    sign: codes.split()
    for codes, signs in PRICE_WORDS["signs"].items()
    for sign in split_list(signs)
}


def currency_of(sign: str | None, likely: str | None = None) -> str | None:
    """The ISO code for a sign or code. `likely` settles shared signs, such as `$` and `kr`."""
    codes = SIGNS.get(sign.strip().lower()) if sign else None
    if not codes:
        return None
    if likely in codes:
        return likely
    return None if codes[0] == "?" else codes[0]


@lru_cache(maxsize=512)
def local_currency(language: str | None, territory: str | None = None) -> str | None:
    """The currency of `territory`, or else of the place where a language tag is at home."""
    if not language and not territory:
        return None
    from babel.core import get_global
    from babel.numbers import get_territory_currencies

    if not territory:
        base, *subtags = (language or "").replace("_", "-").lower().split("-")
        likely = get_global("likely_subtags")
        home = likely.get("_".join([base, *map(str.title, subtags[:1])])) or likely.get(base, "")
        territory = next((tag for tag in subtags if len(tag) == 2), home.rpartition("_")[2])
    codes = get_territory_currencies(territory.upper())
    return str(codes[-1]) if codes else None
