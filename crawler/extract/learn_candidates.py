"""Every selector that might lead to a value on a page, each with the risk that it is a fluke."""

import html
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec.structs import replace
from selectolax.lexbor import LexborNode

from catalog.prices import Price
from catalog.text import fold, tidy
from crawler.extract.rules_schema import Selector
from crawler.extract.rules_select import (
    MAX_LABEL_LENGTH,
    SEPARATORS,
    Finder,
    Piece,
    own_pieces,
    text_of,
)
from crawler.extract.rules_values import IMAGE_ATTRIBUTES, PRICES, FieldValue, parse_value

T = TypeVar("T")

MAX_PLACES = 12
MAX_ANCESTORS = 7
MAX_CONTEXT = 30

# What each way of pointing costs. Names and labels outlive positions and the words around a value.
BY_NAME = 1.0
BY_LABEL = 1.0
BY_PRECEDING_TEXT = 3.5
BY_ADDRESS = 4.0
BY_TAG = 2.5
BY_POSITION = 2.0
BY_PATTERN = 2.0
BY_ATTRIBUTE = 0.7
PER_STEP = 0.4
GENERATED_NAME = 3.0
PER_CHARACTER = 0.005
WITH_OTHER_TEXT = 1.0

_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_GENERATED = re.compile(r"[0-9]{3}|^(?:css|sc|jsx)-|[a-z][0-9]+[a-z]+[0-9]")
_NAMING_ATTRIBUTES = ("itemprop", "property", "name", "data-testid", "data-test", "data-spec")
_VALUE_ATTRIBUTES = ("content", "value", "title", "alt", "datetime", *IMAGE_ATTRIBUTES)
_LABEL_TAGS = ("th", "td", "dt", "label", "b", "strong")
_TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|\S")
# `parse_price` finds the amount itself, and these are read by their own parsers likewise.
_PARSED = (*PRICES, "availability", "rating", "image", "gtin")


class Candidate(NamedTuple):
    selector: Selector
    risk: float


def comparable(value: FieldValue | None) -> object:
    if isinstance(value, Price):
        return value.amount
    return tidy(fold(html.unescape(value))).strip(SEPARATORS) if isinstance(value, str) else value


class Locator:
    """Looks for wanted values on one example page."""

    def __init__(self, finder: Finder, currency: str | None) -> None:
        self.finder, self._currency = finder, currency

    def candidates(self, field: str, wanted: FieldValue) -> Iterator[Candidate]:
        if field == "category" and " > " in str(wanted):
            yield from self._trails(str(wanted).split(" > "))
        target = comparable(wanted)

        def patterns(text: str) -> list[str]:
            if field in _PARSED:
                return self._parsing_patterns(field, text, target)
            return [""] if comparable(text) == target else _patterns_around(str(wanted), text)

        yield from self._in_text(str(target), patterns)
        yield from self._in_attributes(patterns)
        url = self.finder.page.url
        if field not in PRICES and url.startswith("http") and str(wanted) in url:
            for pattern in _patterns_around(str(wanted), url):
                yield Candidate(
                    Selector(pattern=pattern), BY_ADDRESS + PER_CHARACTER * len(pattern)
                )

    def _parsing_patterns(self, field: str, text: str, target: object) -> list[str]:
        if len(text) > (2000 if field == "image" else 200):
            return []
        if field in (*PRICES, "rating", "gtin") and not re.search(r"\d", text):
            return []
        if comparable(parse_value(field, text, self.finder, self._currency)) == target:
            return [""]
        amounts = re.findall(r"[^\w\s(]?\d[\d.,]*\d", text) if field in (*PRICES, "gtin") else []
        return [
            pattern
            for amount in amounts
            if comparable(parse_value(field, amount, self.finder, self._currency)) == target
            for pattern in _patterns_around(amount, text)
        ]

    def _in_text(self, shown: str, patterns: Callable[[str], list[str]]) -> Iterator[Candidate]:
        places = [(element, text, patterns(text)) for element, text in self._blocks]
        for element, text, ways in _best(places):
            paths = css_paths(element)
            if ways == [""] and len(text) > len(shown) + MAX_CONTEXT:
                paths = [Candidate(selector, risk + WITH_OTHER_TEXT) for selector, risk in paths]
            yield from _varied(paths, ways)
        pieces = self.finder.labelled.pieces
        found = _best([(at, piece.text, patterns(piece.text)) for at, piece in enumerate(pieces)])
        for at, text, ways in found:
            parent = pieces[at].parent
            number = own_pieces(parent).index(text) + 1
            if text_of(parent) != text:
                paths = css_paths(parent)
                numbered = (
                    Candidate(replace(s, piece=number), r + PER_STEP * number) for s, r in paths
                )
                yield from _varied(list(numbered), ways)
            for label, risk in _labels_before(pieces, at):
                yield from self._by_label(label.strip(SEPARATORS), risk, parent, patterns)

    def _by_label(
        self, label: str, risk: float, element: LexborNode, patterns: Callable[[str], list[str]]
    ) -> Iterator[Candidate]:
        if len(label) > MAX_LABEL_LENGTH or not any(map(str.isalpha, label)):
            return
        # Short words such as `by` recur all over a page, and sentences change.
        risk += PER_STEP * ((len(label.encode()) < 4) + len(label.split()) // 5)
        scopes = [name for ancestor in _ancestors(element) for name in _names(ancestor)[:1]][:3]
        for css, scope_risk in [("", 0.0), *scopes]:
            selector = Selector(css=css, label=label)
            for text in islice(self.finder.texts(selector), 1):
                yield from _varied([Candidate(selector, risk + scope_risk)], patterns(text))

    def _in_attributes(self, patterns: Callable[[str], list[str]]) -> Iterator[Candidate]:
        places = [(place, text, patterns(text)) for place, text in self._attributes]
        for (element, name), _, ways in _best(places):
            paths = css_paths(element)
            read = [Candidate(replace(s, attribute=name), r + BY_ATTRIBUTE) for s, r in paths]
            yield from _varied(read, ways)

    def _trails(self, levels: list[str]) -> Iterator[Candidate]:
        """A breadcrumb's links, less those before and after the wanted levels."""
        last = comparable(levels[-1])
        crumbs = [element for element, text in self._blocks if comparable(text) == last]
        for crumb in crumbs[:MAX_PLACES]:
            for ancestor in _ancestors(crumb):
                for name, risk in _names(ancestor):
                    selector = Selector(css=f"{name} {crumb.tag}")
                    trail = [comparable(text) for text in self.finder.texts(selector)]
                    if comparable(levels[0]) in trail:
                        start = trail.index(comparable(levels[0]))
                        end = len(trail) - start - len(levels)
                        yield Candidate(replace(selector, drop=(start, max(end, 0))), risk)

    @cached_property
    def _blocks(self) -> list[tuple[LexborNode, str]]:
        """Each element that holds text directly, and the two above it, where text may be split."""
        elements: dict[int, LexborNode] = {}
        for piece in self.finder.labelled.pieces:
            for element in (piece.parent, *islice(_ancestors(piece.parent), 2)):
                elements.setdefault(element.mem_id, element)
        titles = self.finder.page.tree.css("head > title")
        return [(element, text_of(element)) for element in (*elements.values(), *titles)]

    @cached_property
    def _attributes(self) -> list[tuple[tuple[LexborNode, str], str]]:
        return [
            ((element, name), tidy(text))
            for element in self.finder.page.tree.css("*")
            for name, text in element.attributes.items()
            if text and (name in _VALUE_ATTRIBUTES or name.startswith("data-"))
        ]


def _labels_before(pieces: list[Piece], at: int) -> Iterator[tuple[str, float]]:
    """The text that leads up to a piece. It is a true label if a colon or its tag says so."""
    if inline := re.match("([^:：]+)[:：].", pieces[at].text):
        yield inline[1], BY_LABEL
    start = max(at - 2, 0)
    for text, parent in [p for p in pieces[start:at] if p.text.strip(SEPARATORS)][-1:]:
        has_colon = pieces[at - 1].text.endswith((":", "：")) or pieces[at].text[0] in ":："
        holders = [parent, *islice(_ancestors(parent), 1)]
        is_marked = any(holder.tag in _LABEL_TAGS for holder in holders)
        yield text, BY_LABEL if has_colon or is_marked else BY_PRECEDING_TEXT


def _best(places: list[tuple[T, str, list[str]]]) -> list[tuple[T, str, list[str]]]:
    """The places that hold the value with the least else."""
    held = [place for place in places if place[2]]
    return sorted(held, key=lambda place: (place[2] != [""], len(place[1])))[:MAX_PLACES]


def _varied(candidates: list[Candidate], patterns: list[str]) -> Iterator[Candidate]:
    for selector, risk in candidates:
        for pattern in patterns:
            cost = BY_PATTERN + PER_CHARACTER * len(pattern) if pattern else 0
            yield Candidate(replace(selector, pattern=pattern), risk + cost)


def _patterns_around(value: str, text: str) -> list[str]:
    """Patterns that cut `value` out of `text` by what stands on either side of it."""
    start = text.lower().find(value.lower())
    if start < 0 or len(text) > len(value) + 10 * MAX_CONTEXT:
        return []
    before, after = text[:start], text[start + len(value) :]
    if any(
        re.fullmatch("[A-Za-z]{2}|[0-9]{2}", joint)
        for joint in (before[-1:] + value[0], value[-1] + after[:1])
    ):
        return []
    leading, trailing = _TOKEN.findall(before[-MAX_CONTEXT:]), _TOKEN.findall(after[:MAX_CONTEXT])
    lefts = {_literal(leading[-count:]) + r"\s*" for count in (1, 2, 3)} if leading else {"^"}
    rights = {r"\s*" + _literal(trailing[:count]) for count in (1, 2)} if trailing else {"$"}
    patterns = [f"{left}(.+?){right}" for left in sorted(lefts) for right in sorted(rights)]
    if value.isdigit():
        patterns += [rf"{left}(\d+)" for left in sorted(lefts)]
    elif " " not in value:
        patterns += [rf"{left}([^\s/,;]+)" for left in sorted(lefts)]
    return [
        p for p in patterns if (found := re.search(p, text)) and found[1].lower() == value.lower()
    ]


def _literal(tokens: list[str]) -> str:
    return r"\s*".join(r"\d+" if token.isdigit() else re.escape(token) for token in tokens)


def css_paths(element: LexborNode) -> list[Candidate]:
    """Ways to reach an element: by its own name, below a named ancestor, and by position."""
    tag = element.tag or "*"
    own = [*_names(element), (tag, BY_NAME if tag == "h1" else BY_TAG)]
    paths = list(own)
    steps, numbered, node = [tag], [_numbered(element)], element
    for depth, ancestor in enumerate(_ancestors(element), 1):
        for name, risk in _names(ancestor)[:2]:
            risk += PER_STEP * depth
            paths += [(f"{name} {css}", risk + own_risk / 2) for css, own_risk in own]
            paths.append((" > ".join([name, *steps]), risk + BY_TAG / 2))
            paths.append((" > ".join([name, *numbered]), risk + BY_POSITION + PER_STEP * depth))
        if depth == 1:
            paths.append((f"{ancestor.tag} > {tag}", BY_TAG if ancestor.tag != "h1" else BY_NAME))
        steps.insert(0, ancestor.tag or "*")
        numbered.insert(0, _numbered(ancestor))
        node = ancestor
    if node.tag == "body":
        paths.append((" > ".join(numbered), BY_TAG + BY_POSITION + PER_STEP * len(numbered)))
    return [Candidate(Selector(css=css), risk + PER_CHARACTER * len(css)) for css, risk in paths]


def _names(element: LexborNode) -> list[tuple[str, float]]:
    given = element.attributes
    written = [
        *(
            (f'[{key}="{text}"]', text)
            for key in _NAMING_ATTRIBUTES
            if (text := given.get(key)) and re.fullmatch(r"[\w:. -]+", text)
        ),
        *((f"#{text}", text) for text in [given.get("id") or ""] if _IDENTIFIER.fullmatch(text)),
        *((f".{c}", c) for c in (given.get("class") or "").split()[:4] if _IDENTIFIER.fullmatch(c)),
    ]
    tag = element.tag if _IDENTIFIER.fullmatch(element.tag or "") else ""
    names = [
        (
            f"{tag}{css}",
            GENERATED_NAME if _GENERATED.search(text) else BY_NAME + (css[0] == ".") / 5,
        )
        for css, text in written
    ]
    # The kind of a link often shows only in its address: `/search?author=` or `/brands/`.
    kinds = re.findall(
        r"[?&]([\w-]{3,}=(?:[a-z]+(?=&))?)|(?<!/)(/[a-z-]{3,}/)", given.get("href") or ""
    )
    names += [(f'{tag}[href*="{key or folder}"]', BY_TAG - PER_STEP) for key, folder in kinds[-2:]]
    return sorted(names, key=lambda name: name[1])


def _ancestors(element: LexborNode) -> Iterator[LexborNode]:
    node = element.parent
    for _ in range(MAX_ANCESTORS):
        if node is None or node.tag == "html" or not node.is_element_node:
            return
        yield node
        node = node.parent


def _numbered(element: LexborNode) -> str:
    parent = element.parent
    twins = [node.mem_id for node in parent.iter() if node.tag == element.tag] if parent else []
    if len(twins) < 2:
        return element.tag or "*"
    return f"{element.tag}:nth-of-type({twins.index(element.mem_id) + 1})"
