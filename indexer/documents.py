"""What the index holds of a product: its text by field, keywords, columns and signals."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from catalog.home import Home
from catalog.indexable import Indexable
from catalog.lessons import popularity_of
from catalog.money import comparable
from catalog.text import fold, tidy
from indexer import terms
from indexer.arrays import starts_of
from indexer.batch import Batch, LabelColumn, NumberColumn
from indexer.postings import Field, make_postings, numbered

# Raise it with any change to what is indexed. Older indexes are then rebuilt.
ANALYSIS_VERSION = 1

NAME, OTHER_NAME, BRAND, CATEGORY, DESCRIPTION, SPECS, EXTRA = range(7)
FIELDS = (
    Field(1.0, 16, 0.5, is_name=True, is_heading=True),
    Field(0.3, 16, 0.4, is_name=True, is_heading=True),
    Field(0.3, 2, 0.0, is_heading=True),
    Field(0.3, 6, 0.2, is_heading=True),
    Field(0.6, 20, 0.9),
    Field(0.04, 100, 0.5),
    Field(0.03, 100, 0.6),
)
MOST_OTHER_NAMES = 8
MOST_TEXT_CHARACTERS = 8_000  # of the description, and of the specs
MOST_EXTRA_CHARACTERS = 100_000
LONGEST_FACET_VALUE = 40
MOST_CATEGORY_LEVELS = 8


def signature(home: Home) -> str:
    """Differs whenever the same products would be indexed differently."""
    settings = home.settings
    rates = f"{settings.currency}{sorted(settings.rates.items())}" if settings.rates else ""
    return f"{ANALYSIS_VERSION} {home.verticals.fingerprint} {rates}"


def analyse(products: Sequence[Indexable], home: Home) -> Batch:
    words = home.verticals.words
    yes, no, unknown, colours = (
        frozenset(map(fold, words.get(name, ()))) for name in ("yes", "no", "unknown", "colours")
    )
    unsaid = no | unknown
    postings = make_postings(
        [_texts(product, yes, unsaid) for product in products],
        FIELDS,
        [_keywords(product, home) for product in products],
        colours,
    )
    popularity = popularity_of(home.database.held(), [product.id for product in products])
    quality = [_quality(product, popularity.get(product.id, 0.0)) for product in products]
    columns = _Columns()
    for row, product in enumerate(products):
        columns.add_product(row, product, home)
    return Batch(
        ids=np.array([product.id for product in products], np.int64),
        families=np.array([product.family for product in products], np.int64),
        **postings._asdict(),
        signals={
            "quality": np.array(quality, np.float32),
            "accessory": np.array([product.is_accessory for product in products], np.float32),
        },
        numbers=columns.number_columns(),
        labels=columns.label_columns() | _spec_columns(products, home),
    )


def _texts(
    product: Indexable, yes: frozenset[str], unsaid: frozenset[str]
) -> list[tuple[int, str]]:
    texts = [(NAME, product.name)]
    if product.other_names:
        texts += [(OTHER_NAME, name) for name in product.other_names[:MOST_OTHER_NAMES]]
    if product.brand:
        texts.append((BRAND, product.brand))
    if product.category:
        texts.append((CATEGORY, product.category))
    if product.other_categories:
        texts += [(CATEGORY, category) for category in product.other_categories]
    if product.description:
        texts.append((DESCRIPTION, product.description[:MOST_TEXT_CHARACTERS]))
    if product.specs:
        # `NFC: Yes` says NFC, and `NFC: No` says nothing.
        said = [
            label if lowered in yes else value
            for label, value in product.specs.items()
            if (lowered := value.lower()) not in unsaid and not lowered.startswith("不支持")
        ]
        texts.append((SPECS, " ".join(said)[:MOST_TEXT_CHARACTERS]))
    if product.extra_text:
        texts.append((EXTRA, product.extra_text[:MOST_EXTRA_CHARACTERS]))
    return texts


def _keywords(product: Indexable, home: Home) -> list[str]:
    keywords = [terms.MODEL + key for key in product.model_keys]
    keywords += map(terms.code_term, product.codes)
    if product.brand:
        keywords += [terms.BRAND + home.titles.brands.key(product.brand), terms.BRANDED]
    if product.is_accessory:
        keywords.append(terms.ACCESSORY)
    return keywords


def _quality(product: Indexable, popularity: float) -> float:
    """The static score: what makes one of two equally fitting products the better answer."""
    completeness = (
        bool(product.prices) + product.has_picture + bool(product.specs or product.description)
    ) / 3
    shops = min(len(product.sources) - 1, 4) / 4
    earned = 0.4 * product.in_stock + 0.25 * completeness + 0.15 * shops + 0.2 * product.authority
    # A penalty can take away more than anything earns.
    return (1 - product.penalty) * (0.75 + 0.2 * earned + 0.05 * popularity)


@lru_cache(maxsize=20_000)
def category_paths(category: str) -> tuple[str, ...]:
    """`A > B` is in the categories `A` and `A > B`."""
    parts = [part for part in map(tidy, category.split(">")) if part][:MOST_CATEGORY_LEVELS]
    return tuple(" > ".join(parts[: depth + 1]) for depth in range(len(parts)))


def _label(value: bool | str, is_date: bool) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return value[:4] if is_date else value


def _has_vertical(product: Indexable, home: Home) -> bool:
    return (product.vertical or home.verticals.general.name) != home.verticals.general.name


def _spec_columns(products: Sequence[Indexable], home: Home) -> dict[str, LabelColumn]:
    """Where no vertical gives attributes, short specs are facets. There may be thousands."""
    sheets = [{} if _has_vertical(product, home) else product.specs for product in products]
    rows = np.arange(len(sheets), dtype=np.int32).repeat(list(map(len, sheets)))
    specs, spec = numbered(list(chain.from_iterable(map(dict.items, sheets))))
    labels: dict[str, int] = {}
    values: defaultdict[str, list[str]] = defaultdict(list)
    places = np.full((len(specs), 2), -1, np.int32)  # by spec: in `labels`, and in its `values`
    for at, (label, value) in enumerate(specs):
        if len(label) <= LONGEST_FACET_VALUE >= len(value):
            places[at] = labels.setdefault(label, len(labels)), len(values[label])
            values[label].append(value)
    if not labels:
        return {}
    is_short = places[spec, 0] >= 0
    rows, (label_codes, codes) = rows[is_short], places[spec[is_short]].T.copy()
    columns = {terms.SPEC_LABELS_COLUMN: LabelColumn(rows, label_codes, list(labels))}
    order = label_codes.argsort(kind="stable")
    rows, codes, starts = rows[order], codes[order], starts_of(np.bincount(label_codes)).tolist()
    for label, (start, end) in zip(labels, pairwise(starts), strict=True):
        own = LabelColumn(rows[start:end], codes[start:end], values[label])
        columns[terms.SPEC_COLUMN + label] = own
    return columns


class _Columns:
    def __init__(self) -> None:
        self._numbers: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        self._labels: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)

    def add_product(self, row: int, product: Indexable, home: Home) -> None:
        numbers, labels = self._numbers, self._labels
        numbers["created"].append((row, product.created_at))
        numbers["updated"].append((row, product.updated_at))
        lowest: dict[str, float] = {}
        for stated, price in product.prices.items():
            currency, amount = comparable(price, stated, home.settings)
            lowest[currency] = min(amount, lowest.get(currency, amount))
        for currency, amount in lowest.items():
            numbers[terms.PRICE_COLUMN + currency].append((row, amount))
        if product.brand:
            labels["brand"].append((row, product.brand))
        for category in (product.category, *product.other_categories):
            if category:
                labels["category"] += [(row, path) for path in category_paths(category)]
        for source in product.sources:
            labels["source"].append((row, source))
        if product.in_stock:
            labels["stock"].append((row, "true"))
        if product.attributes:
            self._add_attributes(row, product, home)
        if product.vertical and _has_vertical(product, home):
            labels["vertical"].append((row, product.vertical))

    def _add_attributes(self, row: int, product: Indexable, home: Home) -> None:
        for key, held in product.attributes.items():
            attribute = home.verticals.attributes.get(key)
            is_date = attribute is not None and attribute.kind == "date"
            for value in dict.fromkeys(held) if isinstance(held, list) else (held,):
                if is_date:
                    digits = str(value).replace("-", "").ljust(8, "0")
                    self._numbers["released"].append((row, int(digits)))
                if isinstance(value, bool | str):
                    self._labels[key].append((row, _label(value, is_date)))
                else:
                    self._numbers[key].append((row, value))

    def number_columns(self) -> dict[str, NumberColumn]:
        columns = {}
        for name, entries in self._numbers.items():
            rows, values = zip(*entries, strict=True)
            columns[name] = NumberColumn(np.array(rows, np.int32), np.array(values, np.float64))
        return columns

    def label_columns(self) -> dict[str, LabelColumn]:
        columns = {}
        for name, entries in self._labels.items():
            rows, values = zip(*dict.fromkeys(entries), strict=True)
            labels, codes = numbered(values)
            columns[name] = LabelColumn(np.array(rows, np.int32), codes.astype(np.int32), labels)
        return columns
