"""Which element names the page's subject."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from catalog.text import HAN, tidy
from crawler.extract.page import TextBudget
from crawler.extract.words import Role, roles_named

MAX_NAME = 400  # characters
_MAX_CANDIDATES = 150
_WORD = re.compile(f"[{HAN}]|[^\\W_{HAN}]+")
_SITE_SEPARATOR = re.compile(r" [-|–—:·»•]+ |[|｜_]")
_SURE = 0.6  # the likeness at which no further search is made
_FOR_OPENING = 0.25
# Tried in turn, each with the likeness that it needs and a head start.
_SEARCHES = (
    ("h1", 0.3, 0.35),
    ("h2, h3, [itemprop=name]", 0.6, 0.1),
    ("[class*=title i], [class*=name i], [id*=title i], [id*=name i], b, strong", 0.75, 0.0),
)


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def likeness(one: set[str], other: set[str]) -> float:
    """From 0 to 1. A name that is part of a longer one still scores well."""
    shared = len(one & other)
    if not shared:
        return 0.0
    shorter, longer = sorted((len(one), len(other)))
    return 0.5 * shared / shorter + 0.5 * shared / longer


def without_site(title: str) -> str:
    """The subject of a `<title>`, which usually comes before the site's name."""
    parts = [part.strip() for part in _SITE_SEPARATOR.split(title)]
    longest = max(parts, key=len)
    return parts[0] if 2 * len(parts[0]) >= len(longest) else longest


def find_title(tree: LexborHTMLParser, names: list[str], site_names: set[str]) -> LexborNode | None:
    """The heading that best agrees with `names`: the page's title and its markup's product."""
    known = [words_of(name) for name in names if name]
    best, best_score, fallback = None, 0.0, None
    for selector, needed, head_start in _SEARCHES:
        budget = TextBudget()
        for node in tree.css(selector)[:_MAX_CANDIDATES]:
            text = tidy(budget.text(node, " "))
            if not text or len(text) > MAX_NAME or text.lower() in site_names:
                continue
            is_h1 = node.tag == "h1"
            if is_h1 and _is_logo(node):
                continue
            if is_h1 and fallback is None:
                fallback = node
            words = words_of(text)
            alike = max((likeness(words, each) for each in known), default=float(is_h1))
            if not is_h1 and _opens(node, names):
                alike = max(alike + _FOR_OPENING, _SURE)
            elif not is_h1 and text.startswith("by "):
                continue
            score = alike + head_start
            if alike >= needed and score > best_score and (is_h1 or not _is_in_frame(node)):
                best, best_score = node, score
        if best_score - head_start >= _SURE:
            break
    return best or fallback


def _opens(node: LexborNode, names: list[str]) -> bool:
    """Whether a name begins with the element's own words, as it does not with a byline."""
    own = tidy(node.text(deep=False)).lower()
    return len(own) > 5 and any(name.lower().startswith(own) for name in names)


def _is_logo(node: LexborNode) -> bool:
    link = node.css_first("a[href]")
    is_home_link = link is not None and link.attrs.get("href") == "/"
    return is_home_link or "logo" in (node.attrs.get("class") or node.id or "").lower()


def _is_in_frame(node: LexborNode) -> bool:
    """Whether it is a breadcrumb, a menu entry or a card that repeats the name."""
    above: LexborNode | None = node
    for _ in range(4):
        if above is None or above.tag == "body":
            break
        names = above.attrs.get("class") or ""
        if above.tag in ("a", "nav") or "crumb" in names or roles_named(names) & Role.ASIDE:
            return True
        above = above.parent
    return False
