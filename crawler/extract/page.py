"""A fetched page, parsed once, and the pages that are refused before parsing."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import sub
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_CHARACTERS = 16_000_000
MAX_TAGS = 400_000
MAX_DEPTH = 2_000
MAX_TEXT_READ = 2_000_000  # characters, in one search through elements
# HTML parsing is quadratic in depth. Below this many tags that cannot hurt, so they go uncounted.
_FEW_TAGS = 15_000
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")
# Elements that are void or whose end tag may be left out, and so do not pile up.
_SELF_ENDING = (
    "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
    "|a|p|li|dt|dd|tr|td|th|option|tbody|thead|path|use|circle|rect|line|polygon|stop"
)
_NESTING_TAG = re.compile(f"<(/?)(?!(?:{_SELF_ENDING})[\\s/>])[a-z]", re.IGNORECASE)
_STEPS = {"": 1, "/": -1}
_MUST_CLOSE = ("div", "main", "section", "article", "table", "ul", "script", "title", "span", "h1")


@dataclass
class Page:
    url: str
    html: str

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """The parsed page, shared by all readers, so never change it. Empty if refused."""
        tree = LexborHTMLParser("" if self.refusal else self.html)
        if 'hidden id="S:' in self.html:
            _place_streamed(tree, budget=4 * len(self.html))
        return tree

    @cached_property
    def refusal(self) -> str | None:
        """Why the page is not parsed at all."""
        try:
            urlsplit(self.url)
        except ValueError as error:
            return f"the page's address is not valid: {error}"
        if len(self.html) > MAX_CHARACTERS:
            return f"the page is longer than {MAX_CHARACTERS:,} characters"
        if self.html.startswith("%PDF-") or len(_CONTROL.findall(self.html, 0, 1024)) > 8:
            return "the page is binary data, not HTML"
        tags = self.html.count("<")
        if tags > MAX_TAGS:
            return f"the page has more than {MAX_TAGS:,} tags"
        if tags > _FEW_TAGS and _depth(self.html) > MAX_DEPTH:
            return f"the page is nested more than {MAX_DEPTH:,} elements deep"
        return None

    @property
    def is_truncated(self) -> bool:
        """Whether the source stops short. Its last price may then have lost digits."""
        if "</html" in self.html[-200:]:
            return False
        source = self.html.lower()
        if "</body" in source or "</html" in source:
            return False
        return source.rfind("<") > source.rfind(">") or any(
            source.count(f"<{tag}") > source.count(f"</{tag}") for tag in _MUST_CLOSE
        )

    def absolute(self, link: str | None) -> str | None:
        """The web address that a link on this page leads to, if it leads to one."""
        if not link or not (link := link.strip()):
            return None
        try:
            url = urljoin(self._base, link)
            url.encode()  # JSON can spell half a surrogate pair
        except ValueError:
            return None
        return url if url.startswith(("http://", "https://")) else None

    @cached_property
    def _base(self) -> str:
        head = self.tree.head
        base = head.css_first("base[href]") if head else None
        return urljoin(self.url, base.attrs.sget("href")) if base else self.url


class TextBudget:
    """Reads elements' texts up to a total. Nested ones would each repeat most of the page."""

    def __init__(self) -> None:
        self._left = MAX_TEXT_READ

    def text(self, node: LexborNode, separator: str = "") -> str:
        text = node.text(separator=separator) if self._left > 0 else ""
        self._left -= len(text)
        return text


def _place_streamed(tree: LexborHTMLParser, budget: int) -> None:
    """React streams a page's slow parts last, hidden, for a script to move into their slots.

    Moving a part copies it, with the parts already moved into it. `budget` caps the characters.
    """
    slots: dict[str, LexborNode] = {}
    moves = []
    # In page order, so a part is paired only with a slot that precedes it.
    for node in tree.css('template:is([id^="B:"], [id^="P:"]), body > div[hidden][id^="S:"]'):
        number = (node.id or "")[2:]
        if node.tag == "template":
            slots[number] = node
        elif number in slots:
            moves.append((slots.pop(number), node))
    for slot, part in reversed(moves):
        budget -= len(part.html or "")
        if budget < 0:
            return
        del part.attrs["hidden"]
        slot.insert_after(part)
        part.remove()


def _depth(html: str) -> int:
    levels = list(accumulate(map(_STEPS.__getitem__, _NESTING_TAG.findall(html)), initial=0))
    # Stray end tags close nothing, so depth counts from the lowest level so far.
    return int(max(map(sub, levels, accumulate(levels, min))))


def decode(body: bytes, content_type: str | None = None, encoding: str | None = None) -> str:
    """The text of a page, read as the crawler reads it. `encoding` overrides what is declared."""
    from scrapy.http import HtmlResponse

    headers = {"Content-Type": content_type} if content_type else None
    return HtmlResponse("about:blank", body=body, headers=headers, encoding=encoding).text
