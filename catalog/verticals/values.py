"""Turns the text of one spec, or a product's name, into one attribute's value."""

import re
from collections.abc import Mapping
from functools import cached_property

from catalog.rows import AttributeValue
from catalog.text import fold, tidy
from catalog.units import NUMBER, Scale, parse_date, parse_number
from catalog.verticals.schema import Attribute, Form

Value = AttributeValue | list[AttributeValue]
MAX_TEXT_LENGTH = 80
MAX_CHOICES = 12


def captured(found: re.Match[str]) -> str:
    """The first group that took part in the match, or else all of it."""
    return next((group for group in found.groups() if group), found[0])


def any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns) or "(?!)")


class ValueReader:
    """Patterns compile on first use, as most catalogues state few of the attributes."""

    def __init__(self, attribute: Attribute, words: Mapping[str, list[str]]) -> None:
        self.attribute = attribute
        self._words = words
        self._in_name = [
            (re.compile(entry.pattern), re.compile(entry.unless or "(?!)"))
            for entry in attribute.in_name
        ]

    def from_spec(self, written: str, bare_factor: float | None = None) -> Value | None:
        """`bare_factor` is the unit of a number that stands alone, if it may."""
        text = fold(written)
        if self.attribute.prefer and (found := self._prefer.search(text)):
            value = self.read(captured(found), bare_factor)
            if value is not None:
                return value
        if self.attribute.kind == "text" and not self.attribute.forms:
            unknown = text in self._words.get("unknown", ())
            return written if written and len(written) <= MAX_TEXT_LENGTH and not unknown else None
        return self.read(self._ignore.sub(" ", text).strip(), bare_factor)

    def from_name(self, folded_name: str) -> Value | None:
        for pattern, unless in self._in_name:
            if (found := pattern.search(folded_name)) and not unless.search(folded_name):
                value = self.from_match(found)
                if value is not None:
                    return value
        return None

    def from_match(self, found: re.Match[str]) -> Value | None:
        return True if self.attribute.kind == "flag" else self.read(captured(found), 1)

    def read(self, text: str, bare_factor: float | None) -> Value | None:
        match self.attribute.kind:
            case "number":
                return self._number(text, bare_factor)
            case "date":
                return parse_date(text)
            case "flag":
                return False if self._no.match(text) else True if self._yes.match(text) else None
            case "text":
                return self._standard_spelling(text) if self._forms else text[:MAX_TEXT_LENGTH]

    def checked(self, value: Value) -> Value | None:
        """A value that a row brought with it, if it is of this kind and in range."""
        attribute = self.attribute
        if isinstance(value, list):
            kept = [self.checked(choice) for choice in value[:MAX_CHOICES]]
            choices = [c for c in kept if c is not None and not isinstance(c, list)]
            return choices if len(choices) > 1 else next(iter(choices), None)
        if isinstance(value, bool):
            return value if attribute.kind == "flag" else None
        if not isinstance(value, str):
            believable = attribute.kind == "number" and attribute.min <= value <= attribute.max
            return self._rounded(value) if believable and abs(value) < 1e15 else None
        if attribute.kind == "text":
            return self.from_spec(tidy(value)) or tidy(value)[:MAX_TEXT_LENGTH] or None
        return self.from_spec(tidy(value), 1)

    def _number(self, text: str, bare_factor: float | None) -> Value | None:
        if NUMBER.fullmatch(text):
            amount = self._scale.convert(text, bare_factor) if bare_factor else None
            return None if amount is None else self._rounded(amount)
        # A conversion is rounded, so `6.7" (17 cm)` is read from the inches.
        amounts = self._scale.amounts(text) or self._spec_scale.total(text)
        if not amounts:
            return None
        if self.attribute.variant:
            choices: list[AttributeValue] = [*sorted(set(map(self._rounded, amounts)))]
            return choices[:MAX_CHOICES] if len(choices) > 1 else choices[0]
        return self._rounded(max(amounts) if self.attribute.pick == "largest" else amounts[0])

    def _rounded(self, amount: float) -> int | float:
        rounded = round(amount, self.attribute.decimals)
        return int(rounded) if rounded == int(rounded) else rounded

    def _standard_spelling(self, text: str) -> str | None:
        for pattern, form in self._forms:
            if found := pattern.search(text):
                groups = [g.title() if g.isalpha() else g.upper() for g in found.groups("")]
                if form.descending:
                    groups.sort(key=lambda g: parse_number(g) if NUMBER.fullmatch(g) else 0)
                    groups.reverse()
                return tidy(form.value.format("", *groups))[:MAX_TEXT_LENGTH]
        return None

    def _starts_with(self, word_list: str) -> re.Pattern[str]:
        words = [re.escape(fold(word)) for word in self._words.get(word_list, ())]
        return any_of([word + ("(?![a-z0-9])" if word.isascii() else "") for word in words])

    @cached_property
    def _scale(self) -> Scale:
        return Scale(self.attribute.units, self.attribute.min, self.attribute.max)

    @cached_property
    def _spec_scale(self) -> Scale:
        return Scale(self.attribute.spec_units, self.attribute.min, self.attribute.max)

    @cached_property
    def _forms(self) -> list[tuple[re.Pattern[str], Form]]:
        return [(re.compile(form.pattern), form) for form in self.attribute.forms]

    @cached_property
    def _ignore(self) -> re.Pattern[str]:
        return any_of(self.attribute.ignore)

    @cached_property
    def _prefer(self) -> re.Pattern[str]:
        return any_of(self.attribute.prefer)

    @cached_property
    def _yes(self) -> re.Pattern[str]:
        return self._starts_with("yes")

    @cached_property
    def _no(self) -> re.Pattern[str]:
        return self._starts_with("no")
