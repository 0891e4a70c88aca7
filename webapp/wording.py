"""Puts fields, values and filters into the reader's words."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

from markupsafe import Markup, escape
from msgspec.structs import replace

from catalog.cards import Card
from catalog.consensus import is_foreign
from catalog.details import SpecGroup
from catalog.home import Home
from catalog.money import comparable
from catalog.text import HAN_RUN
from catalog.verticals import Verticals
from webapp.address import Applied
from webapp.languages import Language
from webapp.messages import translatable
from webapp.parameters import SPEC_PREFIX

AnyCard = TypeVar("AnyCard", bound=Card)

MOST_KEY_SPECS = 6
CATEGORY_SEPARATOR = " > "

_FIELDS = {
    "brand": translatable("Brand"),
    "category": translatable("Category"),
    "in_stock": translatable("In stock"),
    "price": translatable("Price"),
    "sort": translatable("Sort"),
    "source": translatable("Shop"),
    "updated": translatable("Updated"),
}
_ORDERS = {
    "relevance": translatable("Best match"),
    "price_asc": translatable("Lowest price"),
    "price_desc": translatable("Highest price"),
    "newest": translatable("Newest"),
}


class Wording:
    def __init__(self, language: Language, home: Home) -> None:
        self.language = language
        self.verticals = home.verticals
        self._settings = home.settings

    def is_foreign(self, text: str) -> bool:
        return is_foreign(text, self.language.code)

    def named(self, card: AnyCard) -> AnyCard:
        """Under the name that a shop in the reader's language gives it, if there is one."""
        other = card.translation
        if other is None or not self.is_foreign(card.name):
            return card
        category = other.category or card.category
        return replace(card, name=other.name, model=other.model, category=category)

    def field(self, field: str) -> str:
        if field in _FIELDS:
            return self.language.gettext(_FIELDS[field])
        if attribute := self.verticals.attributes.get(field):
            return attribute.label.get(self.language.code, field)
        return field.removeprefix(SPEC_PREFIX)

    def order(self, order: str) -> str:
        return self.language.gettext(_ORDERS[order])

    def value(self, field: str, value: Any, currency: str | None = None) -> str:
        if field == "price":
            return self.language.price(value, currency)
        if field == "brand" and self.language.code == "zh":
            return _with_chinese_names(self.verticals).get(value, str(value))
        if field == "sort":
            return self.order(value)
        if field == "updated":
            return self.language.day(value)
        if field == "category":
            return str(value).rpartition(CATEGORY_SEPARATOR)[2]
        if (attribute := self.verticals.attributes.get(field)) is None:
            return str(value)
        if attribute.kind == "flag":
            value = value in (True, "true")
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        elif isinstance(value, list) and all(isinstance(each, int | float) for each in value):
            return _choices([attribute.format(each, self.language.code) for each in value])
        return attribute.format(value, self.language.code)

    def converted(self, amount: float | None, currency: str | None) -> str | None:
        """About how much a price is in the site's currency, where the operator gave a rate."""
        if amount is None or currency not in self._settings.rates:
            return None
        into, worth = comparable(amount, currency, self._settings)
        return "≈ " + self.language.price(round(worth) if worth >= 10 else worth, into)

    def chip(self, applied: Applied) -> str:
        _, label = self.language.gettext, self.field(applied.field)
        low, high = (
            None if bound is None else self.value(applied.field, bound, applied.currency)
            for bound in (applied.min, applied.max)
        )
        if applied.value is not None:
            value = self.value(applied.field, applied.value)
        elif low and high:
            value = low if low == high else f"{low} – {high}"
        elif low and applied.field == "updated":
            value = _("since %(day)s", day=low)
        elif low:
            value = _("%(value)s or more", value=low)
        elif high:
            value = _("up to %(value)s", value=high)
        else:
            return applied.text or label
        return _("%(label)s: %(value)s", label=label, value=value)

    def key_specs(self, card: Card) -> list[tuple[str, str]]:
        """Those that the product's vertical names, or whatever it has if it is in none."""
        vertical = self.verticals.all.get(card.vertical or "")
        keys = [key for key in vertical.key_specs if key in card.attributes] if vertical else []
        return [
            (self.field(key), self.value(key, card.attributes[key]))
            for key in (keys or card.attributes)
            if key in self.verticals.attributes
        ][:MOST_KEY_SPECS]

    def spec_groups(self, groups: list[SpecGroup]) -> list[SpecGroup]:
        """Where the source gave no headings, typed specs go first, in the verticals' order."""
        headed = [group for group in groups if group.heading]
        loose = [spec for group in groups if not group.heading for spec in group.specs]
        typed = [
            spec for key in self.verticals.attributes for spec in loose if spec.attribute == key
        ]
        rest = [spec for spec in loose if not spec.attribute]
        ordered = (SpecGroup(None, typed), *headed, SpecGroup(None, rest))
        return [group for group in ordered if group.specs]

    def _size(self, card: Card) -> str:
        stated = {
            key: card.attributes[key]
            for key, attribute in self.verticals.attributes.items()
            if attribute.variant and key in card.attributes
        }
        if any(isinstance(value, list) for value in stated.values()):
            return self.language.gettext("Various sizes")
        return " + ".join(self.value(key, value) for key, value in stated.items())

    def variants(self, family: list[Card]) -> list[tuple[Card, str]]:
        """Each with its sizes, or with its whole name where sizes do not tell it from the rest."""
        sizes = list(map(self._size, family))
        return [
            (card, size if size and sizes.count(size) == 1 else self.named(card).name)
            for card, size in zip(family, sizes, strict=True)
        ]


def _choices(amounts: list[str]) -> str:
    """`12 / 16 GB`, or the two ends of a longer row: `256 GB – 1 TB`."""
    ends, joiner = (amounts, " / ") if len(amounts) <= 2 else ([amounts[0], amounts[-1]], " – ")
    unit = ends[-1].partition(" ")[2]
    return joiner.join([*(each.removesuffix(f" {unit}") for each in ends[:-1]), ends[-1]])


@lru_cache(maxsize=1)
def _with_chinese_names(verticals: Verticals) -> dict[str, str]:
    """Both names of a brand, as Chinese shops give them."""
    return {
        name: f"{name} {chinese}"
        for name, *aliases in verticals.brands
        if not HAN_RUN.search(name) and (chinese := next(filter(HAN_RUN.search, aliases), None))
    }


def marked(text: str, stretches: Iterable[tuple[int, int]]) -> Markup:
    html, done = Markup(), 0
    for start, end in sorted(stretches):
        if (start := max(start, done)) < end:
            html += Markup("{}<mark>{}</mark>").format(text[done:start], text[start:end])
            done = end
    return html + escape(text[done:])


def category_trail(path: str | None) -> list[tuple[str, str]]:
    """The name and the whole path of each level, from the top."""
    names = path.split(CATEGORY_SEPARATOR) if path else []
    return [(name, CATEGORY_SEPARATOR.join(names[: at + 1])) for at, name in enumerate(names)]


def is_web_address(url: str | None) -> bool:
    """Whether a source's URL may be a link. A `javascript:` one may not."""
    return url is not None and url.lower().startswith(("http://", "https://"))
