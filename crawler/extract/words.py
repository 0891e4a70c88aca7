"""The word lists of `words.toml`, in the forms that extraction looks things up in."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from catalog.phrases import any_phrase, split_list

_LISTS: dict[str, dict[str, list[str]]] = {
    table: {name: split_list(text) for name, text in lists.items()}
    for table, lists in tomllib.loads(
        Path(__file__).with_name("words.toml").read_text("utf-8")
    ).items()
}
LABELS = {name: frozenset(words) for name, words in _LISTS["labels"].items()}
AVAILABILITY = {word: state for state, words in _LISTS["availability"].items() for word in words}
STATE_KEYS = _LISTS["state"]
ADDRESSES = _LISTS["addresses"]

_BITS = {
    name: 1 << at for at, name in enumerate([*_LISTS["roles"], "link", "heading", "conditional"])
}


class Role:
    """What an element is for. Plain integer bits, since `IntFlag` is too slow to use per node."""

    ASIDE = _BITS["aside"]  # never about the main product
    CHROME = _BITS["chrome"]  # the site's frame above the title, but tabs or headings below it
    SIDE = _BITS["side"]  # seldom about the main product
    HIDDEN = _BITS["hidden"]
    PRICE = _BITS["price"]
    CURRENT = _BITS["current"]
    STRUCK = _BITS["struck"]
    FORMER = _BITS["former"]  # a list price, if a lower one stands beside it
    FEE = _BITS["fee"]
    CENTS = _BITS["cents"]
    STOCK = _BITS["stock"]
    GONE = _BITS["gone"]
    NET = _BITS["net"]  # a price before tax
    BUTTON = _BITS["button"]
    BUY = _BITS["buy"]
    SPECS = _BITS["specs"]
    LABEL = _BITS["label"]
    VALUE = _BITS["value"]
    DESCRIPTION = _BITS["description"]
    BRAND = _BITS["brand"]
    SKU = _BITS["sku"]
    GALLERY = _BITS["gallery"]
    RATING = _BITS["rating"]
    ACTIVE = _BITS["active"]
    DISABLED = _BITS["disabled"]
    PAGING = _BITS["paging"]
    LINK = _BITS["link"]
    HEADING = _BITS["heading"]
    CONDITIONAL = _BITS["conditional"]  # a script decides whether it is shown


_WORD_ROLES: dict[str, int] = {}
for _role, _words in _LISTS["roles"].items():
    for _word in _words:
        _WORD_ROLES[_word] = _WORD_ROLES.get(_word, 0) | _BITS[_role]

_NAME_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HIDING = frozenset(("hidden", "hide", "d-none", "is-hidden", "u-hidden", "ng-hide", "invisible"))
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_STATE_PREFIXES = frozenset(("has", "no", "not", "with", "without"))


@lru_cache(maxsize=16_384)
def roles_named(names: str) -> int:
    """The roles that a class attribute or an ID suggests."""
    roles = 0
    for name in names.split():
        roles |= _roles_of_name(name)
        if name in _HIDING and not _SHOWN_WHEN_WIDE.search(names):
            roles |= Role.HIDDEN
    return roles


@lru_cache(maxsize=16_384)
def _roles_of_name(name: str) -> int:
    if ":" in name or "[" in name:
        return 0  # a utility class that applies only in some state
    roles, previous = 0, ""
    for written in _NAME_WORD.findall(name):
        word = written.lower()
        if word in _STATE_PREFIXES:
            break
        roles |= _WORD_ROLES.get(word, 0) | _WORD_ROLES.get(previous + word, 0)
        previous = word
    return roles


@lru_cache(maxsize=16_384)
def label_key(text: str) -> str:
    """A text in the form that `LABELS` holds."""
    return text.lower().strip(" :：.#\u200e\u200f")


@cache
def phrases_of(*kinds: str) -> re.Pattern[str]:
    """Finds any phrase of these kinds in a text in lower case."""
    return re.compile(any_phrase(word for kind in kinds for word in _LISTS["phrases"][kind]))


@lru_cache(maxsize=16_384)
def says(kind: str, text: str) -> bool:
    """Whether a short text holds one of the phrases of that kind."""
    return phrases_of(kind).search(text.lower()) is not None
