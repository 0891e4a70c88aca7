"""Reads, checks and merges the files that make up each vertical."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from catalog.errors import UserError
from catalog.structured import convert, parse_toml, read_text
from catalog.text import fold
from catalog.verticals.schema import Attribute, Vertical, VerticalFile

BUNDLED = Path(__file__).parent
GENERAL = "general"
# Their order is what they say, so a later file replaces them instead of adding to them.
_REPLACED = ("facets", "key_specs")
_KEY = re.compile("[a-z][a-z0-9_]{0,39}")
# Attributes share one namespace with these in filters, facets and exports.
_RESERVED = ("brand", "category", "name", "price", "currency", "source", "in_stock", "updated")


def read_files(user_folder: Path | None) -> dict[Path, str]:
    """The text of each file, in the order in which they are laid over one another."""
    folders = [BUNDLED, user_folder] if user_folder else [BUNDLED]
    return {
        path: read_text(path)
        for folder in folders
        for path in sorted(folder.glob("[!.]*.toml"), key=lambda path: path.stem.split("."))
    }


def build_verticals(files: dict[Path, str]) -> dict[str, Vertical]:
    tables: dict[str, dict[str, Any]] = {}
    origins: dict[str, Path] = {}
    word_lists: set[str] = set()
    for path, text in files.items():
        table = parse_toml(text, str(path))
        _check_keys(table, path)
        if path.parent == BUNDLED:
            word_lists.update(table.get("words", {}))
        _check_word_lists(table, word_lists, path)
        name = path.name.partition(".")[0]
        tables[name] = _merged(tables.get(name, {}), table)
        origins[name] = path
    base = {"attributes": tables[GENERAL]["attributes"]}
    verticals = {}
    for name, table in tables.items():
        vertical = convert(_merged(base, table) | {"name": name}, Vertical, str(origins[name]))
        vertical.label = _in_both_languages(vertical.label, name)
        for key, attribute in vertical.attributes.items():
            _complete(attribute, key, origins[name])
        _check_listed_attributes(vertical, origins[name])
        verticals[name] = vertical
    return verticals


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = under | over
    for key in under.keys() & over.keys():
        old, new = under[key], over[key]
        if isinstance(old, dict):
            merged[key] = _merged(old, new)
        elif isinstance(old, list) and key not in _REPLACED:
            merged[key] = new + [entry for entry in old if entry not in new]
    return merged


def _check_keys(table: dict[str, Any], path: Path) -> None:
    # One attribute at a time, because the decoder's messages leave out the keys of a mapping.
    attributes = table.get("attributes")
    for key, attribute in attributes.items() if isinstance(attributes, dict) else ():
        convert(attribute, Attribute, f"{path}: attributes.{key}")
        if not _KEY.fullmatch(key) or key in _RESERVED:
            raise UserError(
                f"{path}: `attributes.{key}` cannot be a key. Use up to 40 lower-case letters, "
                f"digits and underscores, such as `load_kg`, and none of: {', '.join(_RESERVED)}."
            )
    file = convert(table, VerticalFile, str(path))
    # Tests compile the bundled patterns, which spares every command the time.
    if path.parent != BUNDLED:
        check_patterns(file, path)


def _check_word_lists(table: dict[str, Any], known: set[str], path: Path) -> None:
    """Only the lists that the bundled files name are ever read."""
    for name in table.get("words", {}).keys() - known:
        close = get_close_matches(name, known, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else f"Use: {', '.join(sorted(known))}."
        raise UserError(f"{path}: `words.{name}` is no word list. {hint}")


def check_patterns(file: VerticalFile, path: Path) -> None:
    for key, pattern, templates in _patterns(file):
        try:
            # In a group, as they are when joined into one expression.
            compiled = re.compile(f"(?:{re.compile(pattern).pattern})")
            for template in templates:
                template.format("", *[""] * compiled.groups)
        except (re.error, OverflowError) as error:
            raise UserError(
                f"{path}: `{key}`: {pattern!r} is not a pattern: {error}. "
                "Put a backslash before a bracket, and the pattern in single quotes."
            ) from error
        except (LookupError, ValueError, AttributeError) as error:
            raise UserError(
                f"{path}: `{key}`: a value may use only {{1}}, {{2}} and so on, "
                f"one for each group of {pattern!r}."
            ) from error


def _patterns(file: VerticalFile) -> Iterator[tuple[str, str, Sequence[str]]]:
    yield from (("noise", pattern, ()) for pattern in file.noise)
    yield from (("detect.names", pattern, ()) for pattern in file.detect.names)
    for key, attribute in file.attributes.items():
        at = f"attributes.{key}"
        yield from ((f"{at}.ignore", pattern, ()) for pattern in attribute.ignore)
        yield from ((f"{at}.prefer", pattern, ()) for pattern in attribute.prefer)
        yield from ((f"{at}.also", source.pattern, ()) for source in attribute.also)
        yield from ((f"{at}.forms", form.pattern, [form.value]) for form in attribute.forms)
        for entry in attribute.in_name:
            yield from ((f"{at}.in_name", pattern, ()) for pattern in (entry.pattern, entry.unless))


def _complete(attribute: Attribute, key: str, origin: Path) -> None:
    attribute.key = key
    if not (attribute.label or attribute.labels or attribute.also or attribute.in_name):
        raise UserError(
            f"{origin}: `attributes.{key}` is new and says nowhere to read it from. "
            'Add `labels = ["..."]`, or check the spelling of the key.'
        )
    if attribute.min > attribute.max:
        raise UserError(
            f"{origin}: `attributes.{key}`: `min` is above `max`. Swap them, or set both."
        )
    attribute.labels = list(dict.fromkeys([*attribute.labels, *attribute.label.values()]))
    attribute.label = _in_both_languages(attribute.label, next(iter(attribute.labels), key))
    shown = dict.fromkeys([attribute.unit, *attribute.unit_label.values()], 1.0)
    attribute.units = {fold(unit): f for unit, f in (shown | attribute.units).items() if unit}
    attribute.spec_units = {fold(unit): f for unit, f in attribute.spec_units.items() if unit}


def _in_both_languages(label: dict[str, str], default: str) -> dict[str, str]:
    return dict.fromkeys(("en", "zh"), next(iter(label.values()), default)) | label


def _check_listed_attributes(vertical: Vertical, origin: Path) -> None:
    known = list(vertical.attributes)
    for key, names, allowed in (
        ("facets", vertical.facets, [*known, "brand", "category", "price", "source"]),
        ("key_specs", vertical.key_specs, known),
    ):
        for name in names:
            if name not in allowed and not (key == "facets" and name.startswith("spec.")):
                close = get_close_matches(name, allowed, n=1)
                hint = f"Did you mean `{close[0]}`?" if close else f"Use: {', '.join(allowed)}."
                raise UserError(f"{origin}: `{key}` lists `{name}`, which is no attribute. {hint}")
