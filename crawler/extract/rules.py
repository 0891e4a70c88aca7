"""Site rules: automatic extraction, overridden field by field."""

import re
from typing import Any

import msgspec

from catalog.prices import Price
from catalog.rows import Row
from crawler.extract import Extraction, Page, extract
from crawler.extract.navigation import linked_documents
from crawler.extract.product import Product
from crawler.extract.reading import Reading
from crawler.extract.rules_schema import (
    AUTO,
    Choices,
    Rules,
    Selector,
    SpecPage,
    SpecTable,
    parse_rules,
    read_rules,
)
from crawler.extract.rules_select import MAX_LABEL_LENGTH, SEPARATORS, Finder, text_of
from crawler.extract.rules_values import FieldValue, field_value

__all__ = ["Rules", "extract_with", "parse_rules", "read_rules"]

MAX_SPEC_ROWS = 500
_NO_RULES = Rules()
# These name one variant, so a rule's value is never copied to the others.
_IDENTIFIERS = ("sku", "gtin", "mpn")


class _Findings:
    """What the rules find on one page. A value of None drops the automatic one."""

    def __init__(
        self, finder: Finder, rules: Rules, fields: dict[str, Choices], currency: str | None
    ) -> None:
        self._finder, self._currency = finder, currency
        self.origins: dict[str, str] = {}
        self._tried = self.matched = 0
        self.fields = self._run(fields, "")
        self.specs = self._run(rules.specs, "specs.")
        self.table = _table_specs(finder.page, rules.spec_table) if rules.spec_table else []
        if rules.spec_table:
            self._tried += 1
            self.matched += bool(self.table)
        if self.table:
            self.origins["specs"] = "rule: spec_table"

    def fit(self, least: int) -> bool:
        """Whether the page is laid out as the rules expect."""
        return self.matched >= least and self.matched * 3 >= self._tried * 2

    def _run(self, rules: dict[str, Choices], prefix: str) -> dict[str, FieldValue | None]:
        values: dict[str, FieldValue | None] = {}
        for name, choices in rules.items():
            values[name] = None
            self._tried += any(_reads_page(selector) for selector in choices)
            for selector in choices:
                if selector.css == AUTO:
                    del values[name]
                    break
                value = field_value(prefix + name, selector, self._finder, self._currency)
                if value is not None:
                    values[name] = value
                    self.matched += _reads_page(selector)
                    self.origins[prefix + name] = f"rule: {_described(selector)}"
                    break
        return values


def extract_with(page: Page, rules: Rules) -> Extraction:
    automatic = extract(page)
    if rules == _NO_RULES or page.refusal:
        return automatic
    second = rules.spec_page or SpecPage(urls=[])
    is_spec_page = is_match(second.urls, page.url)
    is_listed = is_spec_page or is_match(rules.urls.product, page.url)
    if is_match(rules.urls.skip, page.url):
        return _no_product(automatic, "the address matches `urls.skip` in the rules")
    if rules.urls.product and rules.urls.others == "skip" and not is_listed:
        return _no_product(automatic, "the address does not match `urls.product` in the rules")

    finder = Finder(page)
    rows = automatic.products if rules.variants else automatic.products[:1]
    fields = rules.fields | second.fields if is_spec_page else rules.fields
    # What the page's markup says settles a shared sign such as `$`.
    found = _Findings(finder, rules, fields, rules.currency or (rows[0].currency if rows else None))
    if not rows:
        # An operator's own pattern settles it. A learned one (`others = "auto"`) is only a hint.
        is_certain = is_listed and (is_spec_page or rules.urls.others == "skip")
        is_likely = found.fit(1) if is_listed else automatic.kind == "other" and found.fit(2)
        if not (is_certain or is_likely) or page.is_truncated:
            return automatic
        automatic = _as_product(page, automatic, found)
        if not automatic.products:
            return automatic
        rows = automatic.products if rules.variants else automatic.products[:1]

    products = [_overridden(row, rows[0], found, rules.currency) for row in rows]
    origins = automatic.origins | found.origins
    if rules.currency:
        origins["currency"] = "rule: currency"
    elif isinstance(price := found.fields.get("price"), Price) and price.currency:
        origins["currency"] = origins["price"]
    kept = {k: v for k, v in origins.items() if getattr(products[0], k, True) is not None}
    result = msgspec.structs.replace(automatic, products=products, origins=kept)
    if is_spec_page:
        result.spec_page = None
        result.spec_page_of = _link(second.back, finder) or automatic.spec_page_of
    elif rules.spec_page:
        result.spec_page_of = None
        result.spec_page = _link(second.link, finder) or automatic.spec_page
    return result


def _as_product(page: Page, automatic: Extraction, found: _Findings) -> Extraction:
    """What automatic extraction makes of a page once it is told that this is a product."""
    if page.tree.body is None:
        return automatic
    reading = Reading(page, page.tree.body)
    product = Product(reading)
    rows = product.offers() or [Row(name="", url=page.url)]
    if not found.fields.get("name", rows[0].name):
        return _no_product(automatic, "the rules find no name on the page")
    # A block page or a notice that the product is gone has a heading too.
    if not (found.matched or rows[0].price or rows[0].specs):
        return _no_product(automatic, "the rules find nothing, and the page has no price or specs")
    return Extraction(
        "product",
        rows,
        product.origins,
        spec_page=reading.tabs.specs,
        spec_page_of=reading.tabs.overview,
        documents=linked_documents(page, reading.layout),
        main_text=automatic.main_text,
    )


def _overridden(row: Row, main: Row, found: _Findings, currency: str | None) -> Row:
    changes: dict[str, Any] = {}
    for field, value in found.fields.items():
        # A variant keeps what sets it apart from the main product.
        is_own = field in _IDENTIFIERS or getattr(row, field) != getattr(main, field)
        if (row is not main and is_own and value is not None) or (field == "name" and not value):
            continue
        changes[field] = value.amount if isinstance(value, Price) else value
        if field == "price" and isinstance(value, Price) and value.currency:
            changes["currency"] = value.currency
    specs, sections = dict(row.specs), dict(row.spec_sections)
    if found.table:
        specs = {label: text for label, text, _ in found.table}
        sections = {label: heading for label, _, heading in found.table if heading}
    for label, value in found.specs.items():
        if value is None:
            specs.pop(label, None)
            sections.pop(label, None)
        else:
            specs[label] = str(value)
    changed = msgspec.structs.replace(row, specs=specs, spec_sections=sections, **changes)
    changed.currency = (currency or changed.currency) if changed.price is not None else None
    if (
        changed.list_price is not None
        and (changed.price or changed.list_price) >= changed.list_price
    ):
        changed.list_price = None
    return changed


def _table_specs(page: Page, table: SpecTable) -> list[tuple[str, str, str]]:
    """Label, text and heading. A label that comes again is told apart by its heading."""
    specs: dict[str, tuple[str, str, str]] = {}
    groups = page.tree.css(table.groups) if table.groups else [page.tree.root]
    for group in filter(None, groups[:MAX_SPEC_ROWS]):
        title = group.css_first(table.heading) if table.heading else None
        heading = text_of(title)[:MAX_LABEL_LENGTH] if title else ""
        for row in group.css(table.rows)[: MAX_SPEC_ROWS - len(specs)]:
            name = row.css_first(table.label)
            cell = next((c for c in row.css(table.value) if name and c.mem_id != name.mem_id), None)
            if (
                name
                and cell
                and (label := text_of(name).strip(SEPARATORS))
                and (text := text_of(cell))
            ):
                label = f"{heading} {label}".strip() if label in specs else label
                specs.setdefault(label, (label, text, heading))
    return list(specs.values())


def _link(choices: Choices, finder: Finder) -> str | None:
    links = (finder.page.absolute(t) for each in choices for t in finder.texts(each, ("href",)))
    return next((link for link in links if link and link != finder.page.url), None)


def _no_product(automatic: Extraction, reason: str) -> Extraction:
    kind = "other" if automatic.kind == "product" else automatic.kind
    return Extraction(kind, reason=reason, main_text=automatic.main_text)


def is_match(patterns: list[str], url: str) -> bool:
    return any(re.search(pattern, url) for pattern in patterns)


def _reads_page(selector: Selector) -> bool:
    return selector.css != AUTO and bool(selector.css or selector.label)


def _described(selector: Selector) -> str:
    return ", ".join(f"{key} {value}" for key, value in msgspec.to_builtins(selector).items())
