"""Reads a whole query: its operators, filters and words."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from catalog.errors import UserError
from catalog.text import aligned, fold, is_han, squeeze, tidy
from catalog.verticals import Verticals
from indexer import terms
from indexer.plan import EVERYTHING, All, Best, Label, Near, Node, Not, Some, Term
from indexer.query import filters, patterns, syntax
from indexer.query.conditions import Condition
from indexer.query.context import Context
from indexer.query.cutting import tokenise
from indexer.query.thesaurus import Stems, stems_of
from indexer.query.words import Group
from indexer.results import MOST_QUERY_CHARACTERS, Order, QueryFilter

MOST_WORDS = 100
# A query may have every product's text read once, or this many in a smaller catalogue.
ALWAYS_READABLE = 500_000
_FIELD_NAMES = {
    **{name: name for name in ("brand", "name", "site", "category", "price", "updated", "sku")},
    "source": "site",
    "since": "updated",
    "title": "name",
    "gtin": "sku",
    "mpn": "sku",
    "品牌": "brand",
    "名称": "name",
    "分类": "category",
    "价格": "price",
    "来源": "site",
}
_UNIT_SPELLINGS = {'"': "inch", "”": "inch", "''": "inch"}


@dataclass(slots=True)
class Reading:
    query: str
    # The plain words, which a partial match may lack some of.
    groups: list[Group] = field(default_factory=list)
    # Operators and filters, which are never relaxed.
    strict: list[Node] = field(default_factory=list)
    filters: list[QueryFilter] = field(default_factory=list)
    sort: Order | None = None
    currency: str | None = None
    # All that is looked for, to highlight.
    spellings: list[Stems] = field(default_factory=list)
    words: str = ""  # the plain words, folded
    sought: str = ""  # also those under operators, but not those that are excluded

    @property
    def is_empty(self) -> bool:
        return not (self.groups or self.strict)


def understand(query: str, context: Context, currency: str | None = None) -> Reading:
    if len(query) > MOST_QUERY_CHARACTERS:
        raise UserError(f"A query is limited to {MOST_QUERY_CHARACTERS} characters.")
    return _Reader(query, context, currency).read()


@lru_cache(maxsize=4)
def _field_names(verticals: Verticals) -> dict[str, str]:
    """What may stand before a colon. `battery_mah` may be shortened to `battery`."""
    attributes = verticals.attributes
    short = {key.rpartition("_")[0]: key for key in attributes if "_" in key}
    return short | {key: key for key in attributes} | _FIELD_NAMES


class _Reader:
    def __init__(self, query: str, context: Context, currency: str | None) -> None:
        self._context = context
        self._query, self._folded = aligned(query)
        self._reading = Reading(self._query, currency=currency)
        self._fields = _field_names(context.home.verticals)
        self._word_count = 0
        self._excluding = False

    def read(self) -> Reading:
        reading = self._reading
        self._top(syntax.parse(self._query, self._fields))
        if reading.strict:
            to_read = patterns.products_to_read(
                All(tuple(reading.strict)), self._context.frequencies
            )
            if to_read > max(self._context.view.size, ALWAYS_READABLE):
                raise UserError(
                    "Too many very common words stand beside NEAR or after name:. Use fewer."
                )
        return reading

    def _top(self, clause: syntax.Clause) -> None:
        reading = self._reading
        if isinstance(clause, syntax.Both):
            for part in clause.parts:
                self._top(part)
        elif isinstance(clause, syntax.Words) and not clause.required:
            groups, conditions, words = self._words(clause, is_top=True)
            reading.groups += groups
            reading.strict += conditions
            reading.words = f"{reading.words} {words}".strip()
        elif isinstance(clause, syntax.Fielded):
            reading.strict.append(self._fielded(clause, is_top=True))
        else:
            reading.strict.append(self._node(clause))

    def _node(self, clause: syntax.Clause) -> Node:
        context = self._context
        match clause:
            case syntax.Both(parts):
                return All(tuple(map(self._node, parts)))
            case syntax.Either(parts):
                return Best(tuple(map(self._node, parts)))
            case syntax.Without(part):
                self._excluding = not self._excluding
                node = self._node(part)
                self._excluding = not self._excluding
                return Not(node)
            case syntax.Quoted(text):
                stems = self._seek(text)
                return patterns.phrase(stems, context.frequencies) if stems else EVERYTHING
            case syntax.Close(left, right, gap):
                sides = [stems for stems in (self._seek(left), self._seek(right)) if stems]
                scored = [patterns.phrase(stems, context.frequencies) for stems in sides]
                near = [Near(sides[0], sides[1], gap)] if len(sides) == 2 else []
                return All((*scored, *near))
            case syntax.Wildcard(pattern):
                node, words = patterns.wildcard(pattern, context.vocabulary, context.frequencies)
                self._note(pattern, words)
                return node
            case syntax.Fielded():
                return self._fielded(clause, is_top=False)
            case syntax.Words():
                return self._all_words(clause)

    def _all_words(self, clause: syntax.Words) -> Node:
        groups, conditions, _ = self._words(clause, is_top=False)
        return All((*(group.node for group in groups if not group.is_optional), *conditions))

    def _note(self, text: str, spellings: list[Stems]) -> None:
        if not self._excluding:
            self._reading.sought += f" {text}"
            self._reading.spellings += spellings

    def _seek(self, text: str) -> Stems:
        stems = stems_of(text)
        self._note(fold(text), [stems] if stems else [])
        return stems

    def _words(self, clause: syntax.Words, is_top: bool) -> tuple[list[Group], list[Node], str]:
        context, start = self._context, clause.start
        text = self._folded[start : clause.end]
        nodes = []
        conditions = context.conditions.read(
            text, context.view.number_columns, bool(context.prices.currencies)
        )
        rest = text
        for condition in conditions:
            node, chip = self._condition(condition, text[condition.start : condition.end])
            nodes += [node] if node else []
            if is_top:
                self._add_filter(start + condition.start, start + condition.end, **chip)
            gap = " " * (condition.end - condition.start)
            rest = rest[: condition.start] + gap + rest[condition.end :]
        tokens = tokenise(" " * start + rest, start, clause.end)
        self._word_count += len(tokens)
        if self._word_count > 3 * MOST_WORDS or len(rest.split()) > MOST_WORDS:
            raise UserError(f"A query is limited to {MOST_WORDS} words.")
        groups = context.words.groups(tokens) if tokens else []
        self._note(rest, [s for group in groups if not group.is_optional for s in group.spellings])
        return groups, nodes, rest.strip()

    def _condition(self, condition: Condition, text: str) -> tuple[Node | None, dict[str, object]]:
        name, low, high = condition.field, condition.low, condition.high
        chip: dict[str, object] = {"field": name, "min": low, "max": high, "value": condition.value}
        if name == "sort":
            self._reading.sort = cast(Order, condition.value)
            return None, chip
        if name == "stock":
            return Label("stock", ("true",)), chip | {"field": "in_stock"}
        if name == "price":
            chip["currency"] = currency = self._currency(condition.currencies)
            # A product may be called `Gifts under $20`.
            named = patterns.in_name(stems := stems_of(text))
            priced = self._context.prices.between(currency, low, high)
            has_name = all(self._context.frequencies[t] for t in map(terms.pair, stems, stems[1:]))
            return (Some((priced, named)) if len(stems) > 1 and has_name else priced), chip
        said = self._said(condition, text)
        return Some(
            (filters.within(name, low, high), All((said, Not(filters.within(name, None, None)))))
        ), chip

    def _said(self, condition: Condition, text: str) -> Node:
        """An amount as the text of a product that lacks the attribute may say it."""
        attribute = self._context.home.verticals.attributes[condition.field]
        typed = [float(number) for number in re.findall(r"[0-9]+(?:\.[0-9]+)?", text)]
        bounds = {b for b in (condition.low, condition.high) if b is not None}
        # Where the bounds allow for rounding, it is the number as typed that a text would have.
        amounts = bounds | {n for n in typed if min(bounds) < n < max(bounds)}
        spellings = [
            stems_of(f"{amount / factor:g} {_UNIT_SPELLINGS.get(unit, unit)}")
            for amount in amounts
            for unit, factor in attribute.units.items()
        ]
        if attribute.unit == "in":
            spellings += [(f"{amount:g}", "in") for amount in amounts]
        frequencies = self._context.frequencies
        wanted = {stems: terms.pair(*stems[:2]) for stems in spellings if len(stems) > 1}
        if text.endswith(tuple(_UNIT_SPELLINGS)):
            # An inch mark leaves no atom, so only the number can be looked for.
            wanted |= {(f"{n:g}",): f"{terms.WRITTEN}{n:g}" for n in typed}
        frequencies.fetch(wanted.values())
        present = {stems: term for stems, term in wanted.items() if frequencies[term]}
        self._note("", list(present))
        return Some(tuple(map(Term, dict.fromkeys(present.values()))))

    def _currency(self, signed: tuple[str, ...]) -> str:
        """A sign decides. Without one the caller's choice does, and then the query's language."""
        prices, reading = self._context.prices, self._reading
        chosen = (reading.currency,) if reading.currency else ()
        if signed:
            candidates = tuple(code for code in chosen if code in signed) + signed
        else:
            is_chinese = any(map(is_han, self._folded))
            local = [code for code in prices.currencies if (code == "CNY") == is_chinese]
            candidates = (*chosen, *local, *prices.currencies, self._context.home.settings.currency)
        reading.currency = prices.choose(candidates)
        return reading.currency

    def _add_filter(self, start: int, end: int, **chip: object) -> None:
        query = self._query
        without = re.sub(r"[(（] *[)）]", "", f"{query[:start]} {query[end:]}")
        described = {"text": query[start:end].strip(), "without": tidy(without), **chip}
        self._reading.filters.append(QueryFilter(**described))  # type: ignore[arg-type]

    def _fielded(self, clause: syntax.Fielded, is_top: bool) -> Node:
        name, value = self._fields[clause.field], fold(clause.value)
        chip: dict[str, object] = {"field": "source" if name == "site" else name}
        bounds = self._bounds(name, value)
        if bounds:
            chip |= {"min": bounds[0], "max": bounds[1]}
            node: Node | None = filters.within(name, *bounds)
            if name == "price":
                signs = self._context.conditions.currencies_in(value)
                chip["currency"] = currency = self._currency(signs)
                node = self._context.prices.between(currency, *bounds)
        else:
            chip["value"] = clause.value
            node = self._labelled(name, value)
        if node is None:
            return self._all_words(syntax.Words(clause.start, clause.end))
        if is_top and name not in ("name", "sku"):
            self._add_filter(clause.start, clause.end, **chip)
        return node

    def _bounds(self, name: str, value: str) -> filters.Bounds | None:
        attribute = self._context.home.verticals.attributes.get(name)
        if name == "updated":
            return filters.read_moment(value)
        if name == "price" or (attribute and attribute.kind == "number"):
            return filters.read_bounds(value, attribute.units if attribute else {"k": 1000})
        return None

    def _labelled(self, name: str, value: str) -> Node | None:
        context = self._context
        if name == "brand":
            key = context.home.titles.brands.key(value)
            spellings = context.home.titles.brands.spellings.get(key, [value])
            # A product that states no brand may still have it in its name.
            named = Some(tuple(patterns.in_name(s) for s in map(stems_of, spellings) if s))
            unbranded = Not(Term(terms.BRANDED))
            return Some((Term(terms.BRAND + key), All((named, unbranded))))
        if name == "name" and ("*" in value or "?" in value):
            node, words = patterns.wildcard(value, context.vocabulary, context.frequencies)
            self._note(value, words)
            return All((node, Some(tuple(map(patterns.in_name, words)))))
        if name == "name" and (stems := self._seek(value)):
            return All((patterns.phrase(stems, context.frequencies), patterns.in_name(stems)))
        if name == "sku":
            return Term(terms.code_term(value), 1.0)
        if name == "site":
            return Label("source", context.curated.sources_called(value))
        if name == "category" or name in context.view.label_columns:
            wanted = {"yes": "true", "no": "false"}.get(value, squeeze(value))
            labels = context.vocabulary.labels(name)
            fitting = [x for x in labels if wanted in (squeeze(x), squeeze(x.rpartition(">")[2]))]
            return Label(name, tuple(fitting))
        return None
