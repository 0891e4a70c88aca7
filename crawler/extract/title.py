"""Which element names the page's subject."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from catalog.text import HAN, tidy
from crawler.extract.words import Role, roles_named

MAX_NAME = 400  # characters
_MAX_CANDIDATES = 150
_WORD = re.compile(f"[{HAN}]|[^\\W_{HAN}]+")
_SITE_SEPARATOR = re.compile(r" [-|–—:·»•]+ |[|｜_]")
# Tried in turn, each with the agreement that it needs with what the page calls itself.
_SEARCHES = (
    ("h1", 0.3),
    ("h2, h3, [itemprop=name]", 0.6),
    ("[class*=title i], [class*=name i], [id*=title i], [id*=name i], b, strong", 0.75),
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


def find_title(tree: LexborHTMLParser, names: list[str], site: str) -> LexborNode | None:
    """The heading that best agrees with `names`: the page's title and its markup's product."""
    known = [words_of(name) for name in names if name]
    fallback = None
    for selector, needed in _SEARCHES:
        best, best_score = None, needed
        for node in tree.css(selector)[:_MAX_CANDIDATES]:
            text = tidy(node.text(separator=" "))
            if not text or len(text) > MAX_NAME or _is_logo(node, text, site):
                continue
            if node.tag == "h1" and fallback is None:
                fallback = node
            words = words_of(text)
            score = max((likeness(words, each) for each in known), default=1.0)
            if score > best_score and (node.tag == "h1" or not _is_in_frame(node)):
                best, best_score = node, score
        if best is not None:
            return best
    return fallback


def _is_logo(node: LexborNode, text: str, site: str) -> bool:
    link = node.css_first("a[href]")
    return (
        text.lower() == site.lower()
        or "logo" in (node.attrs.get("class") or node.id or "").lower()
        or (link is not None and link.attrs.get("href") == "/")
    )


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
