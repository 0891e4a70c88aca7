"""Typed attributes for a row, whether it was crawled, pushed or imported."""

from functools import cache

from catalog.rows import Attributes, Row
from catalog.text import fold
from catalog.verticals import Verticals, load_verticals
from catalog.verticals.values import ValueReader

MAX_NAME_READ = 400


def typed_attributes(row: Row, verticals: Verticals) -> tuple[str | None, Attributes]:
    """The name of the row's vertical, and what its specs, its name and its own attributes say."""
    name = fold(row.name[:MAX_NAME_READ])
    vertical = verticals.detect(row, name)
    reader = verticals.reader(vertical or verticals.general)
    attributes = reader.read(row, name)
    for key, given in row.attributes.items():
        if key in verticals.attributes:
            values = reader.values.get(key) or ValueReader(
                verticals.attributes[key], verticals.words
            )
            if (value := values.checked(given)) is not None:
                attributes[key] = value
    return vertical.name if vertical else None, attributes


def clean_spec(text: str, verticals: Verticals | None = None) -> str:
    """A spec's value without the text of the links beside it, such as `纠错`."""
    return (verticals or _bundled()).clean(text)


@cache
def _bundled() -> Verticals:
    return load_verticals()
