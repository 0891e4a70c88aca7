"""What a vertical's file may hold. `docs/verticals.md` explains each key."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from catalog.rows import AttributeValue

Positive = Annotated[float, Meta(gt=0)]
_YES_NO = {"en": ("No", "Yes"), "zh": ("不支持", "支持")}


class Table(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Source(Table):
    """Specs that hold an attribute among other things, or under a label that says little."""

    labels: list[str]
    pattern: str = ""  # its first group, or all it matches, is read
    beside: list[str] = []  # counts only in a row that also has one of these labels
    otherwise: bool | None = None  # a flag's value where the pattern does not match


class NamePattern(Table):
    pattern: str
    unless: str = ""


class Form(Table):
    """One way of writing a text attribute, and the standard spelling to store for it."""

    pattern: str
    value: str
    descending: bool = False  # orders the groups by size, so that 1080x2400 equals 2400x1080


class Attribute(Table):
    key: str = ""
    kind: Literal["number", "text", "flag", "date"] = "number"
    label: dict[str, str] = {}
    labels: list[str] = []
    also: list[Source] = []
    in_name: list[NamePattern] = []
    ignore: list[str] = []
    prefer: list[str] = []
    forms: list[Form] = []
    unit: str = ""
    unit_label: dict[str, str] = {}
    units: dict[str, Positive] = {}
    spec_units: dict[str, Positive] = {}
    shown_as: dict[str, Positive] = {}
    bare: bool = False
    pick: Literal["first", "largest"] = "first"
    decimals: Annotated[int, Meta(ge=0, le=10)] = 2
    min: float = 0
    max: float = math.inf
    variant: bool = False

    def format(self, value: AttributeValue | list[AttributeValue], lang: str = "en") -> str:
        if isinstance(value, list):
            return " / ".join(self.format(choice, lang) for choice in value)
        if isinstance(value, bool):
            return _YES_NO.get(lang, _YES_NO["en"])[value]
        if isinstance(value, str):
            return value
        scales = sorted(
            {self.unit_label.get(lang, self.unit): 1.0, **self.shown_as}.items(),
            key=lambda scale: scale[1],
        )
        unit, factor = next((s for s in reversed(scales) if value >= s[1]), scales[0])
        return f"{value / factor:.2f}".rstrip("0").rstrip(".") + f" {unit}".rstrip()


class Detect(Table):
    categories: list[str] = []
    names: list[str] = []
    labels: list[str] = []
    others: list[str] = []


class VerticalFile(Table):
    label: dict[str, str] = {}
    facets: list[str] = []
    key_specs: list[str] = []
    detect: Detect = field(default_factory=Detect)
    attributes: dict[str, Attribute] = {}
    noise: list[str] = []
    brands: list[list[str]] = []
    synonyms: list[str] = []
    words: dict[str, list[str]] = {}


class Vertical(VerticalFile):
    """All files of one name, merged, with the general attributes beneath its own."""

    name: str = ""
