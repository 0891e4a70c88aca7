"""What a site's rules may say, and the reading of them. `docs/rules.md` explains each key."""

import codecs
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from msgspec import Meta, Struct, field, to_builtins
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from catalog.currencies import currency_of
from catalog.errors import UserError
from catalog.structured import convert, parse_toml, read_text

EXAMPLES = Path(__file__).parent.parent / "rules"
MAX_RULES_LENGTH = 50_000
FIELDS = (
    *("name", "price", "list_price", "availability", "brand", "category"),
    *("sku", "gtin", "mpn", "image", "description", "rating"),
)
AUTO = "auto"
Count = Annotated[int, Meta(ge=0)]


class _Table(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Selector(_Table):
    """Where a value stands. With neither `css` nor `label`, `pattern` reads the page's address."""

    css: str = ""
    label: str = ""
    attribute: str = ""
    piece: Count = 0
    pattern: str = ""
    value: str = ""
    drop: tuple[Count, Count] | None = None  # matches to leave out at the start and the end


# Tried in order until one yields. `AUTO` stands for automatic extraction. None drops the field.
Choices = list[Selector]


class SpecTable(_Table):
    rows: str
    label: str = "th, dt"
    value: str = "td, dd"
    groups: str = ""
    heading: str = ""


class Urls(_Table):
    product: list[str] = []
    skip: list[str] = []
    others: Literal["skip", "auto"] = "skip"


class SpecPage(_Table):
    urls: list[str]
    link: Choices = []
    back: Choices = []
    fields: dict[str, Choices] = {}


class Rules(_Table):
    encoding: str | None = None
    currency: str | None = None
    variants: bool = True
    urls: Urls = field(default_factory=Urls)
    fields: dict[str, Choices] = {}
    specs: dict[str, Choices] = {}
    spec_table: SpecTable | None = None
    spec_page: SpecPage | None = None


def read_rules(name_or_path: str | Path) -> str:
    """The checked text of a rules file, or of the bundled example of that name."""
    path, examples = Path(name_or_path), {file.stem: file for file in EXAMPLES.glob("*.toml")}
    if not path.is_file():
        if str(name_or_path).lower() not in examples:
            raise UserError(
                f"{name_or_path}: no such rules file. "
                f"Give a path, or one of the examples: {', '.join(sorted(examples))}."
            )
        path = examples[str(name_or_path).lower()]
    text = read_text(path)
    parse_rules(text, str(path))
    return text


def parse_rules(toml_text: str, origin: str) -> Rules:
    """Rules that are sure to run, or a `UserError` that names `origin` and the key at fault."""
    if len(toml_text) > MAX_RULES_LENGTH:
        raise UserError(f"{origin}: rules may be up to {MAX_RULES_LENGTH:,} characters long.")
    table = parse_toml(toml_text, origin)
    if misplaced := next((key for key in table if key in FIELDS), None):
        raise UserError(f"{origin}: `{misplaced}` belongs under a `[fields]` heading.")
    for holder, key, at in _choice_slots(table):
        holder[key] = _choices(holder[key], f"{origin}: `{at}`")
    for section, key in (("urls", "product"), ("urls", "skip"), ("spec_page", "urls")):
        if isinstance(table.get(section), dict) and isinstance(table[section].get(key), str):
            table[section][key] = [table[section][key]]
    rules = convert(table, Rules, origin)
    _check(rules, origin)
    return rules


def rules_text(rules: Rules) -> str:
    """`rules` as TOML, with each field on one line in its shortest form."""
    table = to_builtins(rules)
    for holder, key, _ in _choice_slots(table):
        short = [each["css"] if list(each) == ["css"] else each for each in holder[key]]
        holder[key] = short[0] if len(short) == 1 else short or False
    sections = {key: table.pop(key) for key in list(table) if isinstance(table[key], dict)}
    if "fields" in sections.get("spec_page", ()):
        sections["spec_page.fields"] = sections["spec_page"].pop("fields")
    blocks = [
        _pairs(table),
        *([f"[{name}]", *_pairs(body)] for name, body in sections.items() if body),
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _pairs(table: dict[str, Any]) -> list[str]:
    return [
        f"{key if re.fullmatch('[A-Za-z0-9_]+', key) else _inline(key)} = {_inline(value)}"
        for key, value in table.items()
    ]


def _inline(value: object) -> str:
    """tomli-w writes no inline tables or literal strings, without which rules are hard to edit."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if (
        isinstance(value, str)
        and value.isprintable()
        and "'" not in value
        and set(value) & set('"\\')
    ):
        return f"'{value}'"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def _choice_slots(table: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, str]]:
    second = table.get("spec_page")
    second = second if isinstance(second, dict) else {}
    yield from ((second, key, f"spec_page.{key}") for key in ("link", "back") if key in second)
    for at, holder in (
        ("fields", table.get("fields")),
        ("specs", table.get("specs")),
        ("spec_page.fields", second.get("fields")),
    ):
        if isinstance(holder, dict):
            yield from ((holder, key, f"{at}.{key}") for key in holder)


def _choices(written: object, where: str) -> Choices:
    """The long form of a rule, which may be written as a string, a table, a list or `false`."""
    if written is False:
        return []
    choices = []
    for entry in written if isinstance(written, list) else [written]:
        if not isinstance(entry, str | dict):
            raise UserError(f"{where}: give a CSS selector in quotes, a table, a list or false.")
        selector = convert({"css": entry} if isinstance(entry, str) else entry, Selector, where)
        if not (selector.css or selector.label or selector.pattern or selector.value):
            raise UserError(f"{where}: give at least one of `css`, `label`, `pattern` and `value`.")
        if (selector.attribute or selector.piece) and (selector.label or not selector.css):
            raise UserError(f"{where}: `attribute` and `piece` go with `css`, and not `label`.")
        _check_css(selector.css, where)
        groups = _checked_pattern(selector.pattern, where).groups
        if any(int(number) > groups for number in re.findall(r"\{([0-9])\}", selector.value)):
            raise UserError(
                f"{where}: `value` uses a group that `pattern` does not have. "
                "Put brackets around each part to keep; {1} is the first."
            )
        choices.append(selector)
    return choices


def _check(rules: Rules, origin: str) -> None:
    second = rules.spec_page or SpecPage(urls=[])
    for at, fields in (("fields", rules.fields), ("spec_page.fields", second.fields)):
        for name in (name for name in fields if name not in FIELDS):
            close = get_close_matches(
                {"title": "name", "stock": "availability"}.get(name, name), FIELDS, n=1
            )
            hint = f"Did you mean `{close[0]}`?" if close else "Put it under `[specs]`."
            if name in Rules.__struct_fields__:
                hint = "Move it to the top of the file, above every heading."
            raise UserError(f"{origin}: `{at}.{name}` is not a field. {hint}")
        if fields.get("name") == []:
            raise UserError(f"{origin}: `{at}.name` cannot be dropped: a product needs its name.")
    for at, patterns in (
        ("urls.product", rules.urls.product),
        ("urls.skip", rules.urls.skip),
        ("spec_page.urls", second.urls),
    ):
        for pattern in patterns:
            _checked_pattern(pattern, f"{origin}: `{at}`")
    for key in SpecTable.__struct_fields__ if rules.spec_table else ():
        _check_css(getattr(rules.spec_table, key), f"{origin}: `spec_table.{key}`")
    if rules.encoding is not None:
        try:
            b"a".decode(codecs.lookup(rules.encoding).name, "replace")
        except (LookupError, ValueError) as error:
            raise UserError(
                f"{origin}: `encoding`: {rules.encoding!r} is unknown. Try utf-8, gbk or big5."
            ) from error
    if rules.currency is not None:
        code = rules.currency.upper()
        if not re.fullmatch("[A-Z]{3}", code) or not (known := currency_of(code)):
            raise UserError(
                f"{origin}: `currency`: {rules.currency!r} is no ISO 4217 code. Try CNY or USD."
            )
        rules.currency = known


def _check_css(css: str, where: str) -> None:
    try:
        if css:
            LexborHTMLParser("").css(css)
    except SelectolaxError as error:
        hint = "XPath is not supported; " if css.startswith(("/", "./")) else ""
        raise UserError(
            f"{where}: {css!r} is not a CSS selector. {hint}Write it like `div.product h1`; "
            'to read an attribute, use { css = "img", attribute = "src" }.'
        ) from error


def _checked_pattern(pattern: str, where: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise UserError(
            f"{where}: {pattern!r} is not a regular expression: {error}. "
            "Write `.*` for any text, and a backslash before a bracket."
        ) from error
