"""Finds the texts that a selector points at."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from catalog.text import fold, tidy
from crawler.extract.page import Page
from crawler.extract.rules_schema import Selector

MAX_MATCHES = 200
MAX_LABEL_LENGTH = 60
MAX_TEXT_LENGTH = 20_000
SEPARATORS = " :："
_UNREAD = frozenset(("script", "style", "template", "noscript"))
_INLINE = frozenset(
    ("-text", "a", "b", "i", "u", "s", "em", "strong", "span", "font", "small", "big", "sub", "bdi")
)
_CELLS = ("td", "dd")
_COLON = re.compile("[:：]")


class Piece(NamedTuple):
    """A run of text between two tags."""

    text: str
    parent: LexborNode


def text_of(element: LexborNode, without: tuple[str, ...] = ()) -> str:
    """The element's text on one line, with a space wherever a browser would break it."""
    if element.tag in _UNREAD:
        return tidy(element.text()[:MAX_TEXT_LENGTH])
    parts: list[str] = []
    waiting: list[LexborNode | None] = [element]
    while waiting:
        node = waiting.pop()
        if node is None:
            parts.append(" ")
        elif node.is_text_node:
            text = node.text_content or ""
            # Cents in an element of their own must not run into the whole amount.
            if parts and parts[-1][-1:].isdigit() and text[:1].isdigit():
                parts.append(" ")
            parts.append(text)
        elif node.is_element_node and node.tag not in _UNREAD and node.tag not in without:
            gap = [] if node.tag in _INLINE else [None]
            waiting += [*gap, *reversed(list(node.iter(include_text=True))), *gap]
    return tidy("".join(parts)[:MAX_TEXT_LENGTH])


def own_pieces(element: LexborNode) -> list[str]:
    texts = (
        tidy(node.text_content or "")
        for node in element.iter(include_text=True)
        if node.is_text_node
    )
    return [text for text in texts if text]


def pieces_in(element: LexborNode) -> list[Piece]:
    return [
        Piece(text, parent)
        for node in element.traverse(include_text=True)
        if node.is_text_node
        and (text := tidy(node.text_content or ""))
        and (parent := node.parent)
        and parent.tag not in _UNREAD
    ]


class Labelled:
    """A stretch of a page as labels, each with the text that follows it."""

    def __init__(self, element: LexborNode | None) -> None:
        self.pieces = pieces_in(element) if element else []
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, piece in enumerate(self.pieces):
            self._places[_label_key(piece.text)].append(at)

    def after(self, label: str, without: tuple[str, ...]) -> Iterator[str]:
        for at in self._places.get(_label_key(label), ())[:MAX_MATCHES]:
            text, parent = self.pieces[at]
            if rest := "".join(_COLON.split(text, 1)[1:]).strip():
                yield rest
                continue
            following = (
                p
                for p in self.pieces[at + 1 : at + 4]
                if p.text.strip(SEPARATORS) and p.parent.tag not in without
            )
            if (value := next(following, None)) and (
                found := _value_beside(parent, value, without)
            ):
                yield found


def _value_beside(label: LexborNode, value: Piece, without: tuple[str, ...]) -> str:
    """Nothing if the value is empty, rather than the next label."""
    cell = _enclosing(label, ("th", "dt", "td"))
    if cell and text_of(cell) == text_of(label) and len(pieces_in(cell)) == 1:
        neighbour = cell.next
        while neighbour and not (
            neighbour.is_element_node and text_of(neighbour).strip(SEPARATORS)
        ):
            neighbour = neighbour.next
        if neighbour and neighbour.tag in _CELLS:
            return text_of(neighbour, without).lstrip(SEPARATORS)
        if cell.tag != "td" or (cell.parent and len(list(cell.parent.iter())) > 1):
            return ""
    item = _enclosing(label, ("li",))
    if item and len(pieces_in(item)) == 1 and item.text().rstrip().endswith((":", "：")):
        return ""
    return "" if value.text.endswith((":", "：")) else value.text.lstrip(SEPARATORS)


def _enclosing(element: LexborNode, tags: tuple[str, ...]) -> LexborNode | None:
    """The nearest block around `element`, if it has one of these tags."""
    node: LexborNode | None = element
    while node and node.tag in (*_INLINE, "label"):
        node = node.parent
    return node if node and node.tag in tags else None


def _label_key(text: str) -> str:
    return fold(_COLON.split(text[: MAX_LABEL_LENGTH + 1], 1)[0]).strip()


class Finder:
    """Runs selectors on one page."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def labelled(self) -> Labelled:
        return Labelled(self.page.tree.body)

    @cached_property
    def language(self) -> str | None:
        return self.page.tree.root.attributes.get("lang") if self.page.tree.root else None

    def texts(
        self, selector: Selector, links: tuple[str, ...] = (), without: tuple[str, ...] = ()
    ) -> Iterator[str]:
        """What `selector` yields, in page order.

        `links` are attributes to read in preference to the text, and `without` are tags to skip.
        """
        for text in self._sources(selector, links, without):
            if not selector.pattern:
                result = selector.value or text
            elif not (found := re.search(selector.pattern, text)):
                continue
            elif selector.value:
                result = _filled(selector.value, found)
            else:
                result = next((group for group in found.groups() if group), found[0])
            if result.strip():
                yield result.strip()

    def _sources(
        self, selector: Selector, links: tuple[str, ...], without: tuple[str, ...]
    ) -> Iterator[str]:
        if not selector.css:
            yield from (
                self.labelled.after(selector.label, without) if selector.label else [self.page.url]
            )
            return
        elements = self.page.tree.css(selector.css)
        first, last = selector.drop or (0, 0)
        for element in elements[first : -last or None][:MAX_MATCHES]:
            if selector.label:
                yield from Labelled(element).after(selector.label, without)
            elif selector.piece:
                yield from own_pieces(element)[selector.piece - 1 : selector.piece]
            elif selector.attribute:
                yield tidy(element.attributes.get(selector.attribute.lower()) or "")
            else:
                given = element.attributes
                names = ("content",) if element.tag == "meta" else links
                yield tidy(next(filter(None, map(given.get, names)), "")) or text_of(
                    element, without
                )


def _filled(template: str, found: re.Match[str]) -> str:
    return re.sub(r"\{([0-9])\}", lambda slot: found[int(slot[1])] or "", template)
