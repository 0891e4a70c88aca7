"""A page's JSON-LD, microdata, RDFa and meta tags, as plain schema.org objects."""

import json
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from catalog.text import tidy
from crawler.extract.page import TextBudget

Thing = dict[str, Any]

MAX_REPAIRED = 50_000  # characters of broken JSON-LD in a page; mending is slow
_MAX_THINGS = 5_000
_MAX_ANCESTORS = 60
_LENIENT = json.JSONDecoder(strict=False)
_OPENING = re.compile(r"[{]|\[\s*[{]")
_VALUE_ATTRIBUTES = {"a": "href", "link": "href", "img": "src", "data": "value", "input": "value"}
_LINK_PROPERTIES = frozenset(("url", "image", "item", "availability", "contentUrl"))


class Markup:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.meta: dict[str, str] = {}  # by name or property, in lower case
        self.scripts: list[LexborNode] = []  # the inline ones, other than JSON-LD
        self.things: list[tuple[str, Thing]] = []  # the outermost objects, each with its syntax
        self.loose: Thing = {}  # microdata properties that stand outside any item
        self._by_id: dict[str, Thing] = {}
        self._repairable = MAX_REPAIRED
        for node in tree.tags("meta"):
            attributes = node.attributes
            key, content = (
                attributes.get("property") or attributes.get("name"),
                attributes.get("content"),
            )
            if key and content:
                self.meta.setdefault(key.lower(), content.strip())
        for node in tree.tags("script"):
            attributes = node.attributes
            if "ld+json" in (attributes.get("type") or "").lower():
                self.things += [("JSON-LD", each) for each in _outermost(self._block(node.text()))]
            elif "src" not in attributes:
                self.scripts.append(node)
        for _, thing in self.things:
            self._index(thing)
        scoped = tree.css("[itemprop], [itemscope], [typeof]")[:_MAX_THINGS]
        items = _items(scoped, "itemprop", "itemscope", "itemtype", self.loose)
        self.things += [("microdata", each) for each in items]
        if any("typeof" in node.attrs for node in scoped):
            scoped = tree.css("[typeof], [property]")[:_MAX_THINGS]
            self.things += [
                ("RDFa", each) for each in _items(scoped, "property", "typeof", "typeof", {})
            ]

    def _block(self, source: str) -> Any:
        """One JSON-LD block, read alone so that a broken one costs nothing else."""
        opening = _OPENING.search(source)
        if opening is None:
            return None
        try:
            return _LENIENT.raw_decode(source, opening.start())[0]
        except RecursionError:
            return None
        except ValueError:
            if len(source) > self._repairable or "Product" not in source:
                return None
        self._repairable -= len(source)
        import json_repair

        try:
            return json_repair.loads(source[opening.start() :], skip_json_loads=True)
        except (ValueError, RecursionError):
            return None

    def _index(self, root: Thing) -> None:
        pending: list[Any] = [root]
        for value in pending:
            if isinstance(value, dict):
                if isinstance(key := value.get("@id"), str) and len(value) > len(
                    self._by_id.get(key, "1")
                ):
                    self._by_id[key] = value
                value = value.values()
            if len(pending) < _MAX_THINGS:
                pending += [each for each in value if isinstance(each, dict | list)]

    def values(self, thing: Thing, name: str) -> list[Any]:
        """A property's values, with references followed."""
        value = thing.get(name)
        if value is None:
            value = thing.get(name.capitalize(), thing.get(name.lower()))
        listed = value if isinstance(value, list) else [] if value is None else [value]
        flat = [each for item in listed for each in (item if isinstance(item, list) else [item])]
        return [self._resolved(each) for each in flat]

    def _resolved(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "@value" in value:
            return value["@value"]
        key = value.get("@id")
        return self._by_id.get(key, {}) | value if isinstance(key, str) else value

    def objects(self, thing: Thing, name: str) -> list[Thing]:
        return [each for each in self.values(thing, name) if isinstance(each, dict)]

    def text(self, thing: Thing, *names: str, inner: tuple[str, ...] = ("name",)) -> str | None:
        """The first of these properties that has a text. An object gives its `inner` property."""
        for name in names:
            for value in self.values(thing, name):
                if isinstance(value, dict):
                    value = self.text(value, *inner, inner=()) if inner else None
                if type(value) in (str, int, float) and (text := str(value).strip()):
                    return text
        return None

    def of_type(self, types: frozenset[str]) -> Iterator[tuple[str, Thing]]:
        """The objects that the page is about: the outermost, and those that they are pages for."""
        for syntax, thing in self.things:
            inner = [
                each
                for name in ("mainEntity", "object", "breadcrumb")
                for each in self.objects(thing, name)
            ]
            for each in (thing, *inner):
                if types_of(each) & types:
                    yield syntax, each
            for item in self.objects(thing, "itemOffered"):
                if types_of(item) & types:
                    yield syntax, {"offers": thing} | item


def types_of(thing: Thing) -> set[str]:
    named = thing.get("@type")
    return {
        _local(each).lower()
        for each in (named if isinstance(named, list) else [named])
        if isinstance(each, str)
    }


def _local(name: str) -> str:
    return name.strip().rstrip("/").rpartition("/")[2].rpartition(":")[2].rpartition("#")[2]


def _outermost(block: Any) -> Iterator[Thing]:
    pending = [block]
    for value in pending:
        if isinstance(value, list):
            pending += value[:_MAX_THINGS]
        elif isinstance(value, dict):
            pending.append(value.get("@graph"))
            yield value


def _items(nodes: list[LexborNode], prop: str, scope: str, kind: str, loose: Thing) -> list[Thing]:
    """Microdata or RDFa, which differ only in the names of their attributes."""
    roots: list[Thing] = []
    budget = TextBudget()
    enclosing: dict[int, Thing | None] = {}
    for node in nodes:
        attributes = node.attributes
        names = [_local(name) for name in (attributes.get(prop) or "").split()]
        owner = _enclosing(node, enclosing) if names else None
        value: Any
        if scope in attributes:
            value = enclosing[node.mem_id] = {"@type": (attributes.get(kind) or "").split()}
            if names == ["brand"]:
                value["text"] = tidy(budget.text(node))
            if owner is None:
                roots.append(value)
                continue
        elif names:
            value = _property_value(node, attributes, names[0], budget)
        for name in names:
            (loose if owner is None else owner).setdefault(name, []).append(value)
    return roots


def _enclosing(node: LexborNode, known: dict[int, Thing | None]) -> Thing | None:
    passed: list[int] = []
    above, found = node.parent, None
    while above is not None and len(passed) < _MAX_ANCESTORS:
        if above.mem_id in known:
            found = known[above.mem_id]
            break
        passed.append(above.mem_id)
        above = above.parent
    known.update(dict.fromkeys(passed, found))
    return found


def _property_value(
    node: LexborNode, attributes: dict[str, str | None], name: str, budget: TextBudget
) -> str:
    if content := attributes.get("content"):
        return content
    if node.tag not in ("a", "img") or name in _LINK_PROPERTIES:
        source = _VALUE_ATTRIBUTES.get(node.tag or "", "resource")
        if value := attributes.get(source) or attributes.get("href"):
            return value
    if name in ("reviewBody", "articleBody", "text"):
        return ""
    text = budget.text(node)
    # Shown to people, so `1.299` is not a decimal. The space keeps it from being read as one.
    return f"{tidy(text)} \u200b" if name in ("price", "lowPrice") else text
