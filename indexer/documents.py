"""What the index holds of a product: its text by field, keywords, columns and signals."""

from collections.abc import Iterable

import numpy as np

from catalog.home import Home
from catalog.indexable import Indexable
from catalog.lessons import popularity_of
from catalog.text import fold
from indexer import terms
from indexer.batch import Batch
from indexer.document_columns import Columns
from indexer.postings import Field, Texts, make_postings
from indexer.spec_sheets import SpecSheets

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


def signature(home: Home) -> str:
    """Differs whenever the same products would be indexed differently."""
    settings = home.settings
    rates = f"{settings.currency}{sorted(settings.rates.items())}" if settings.rates else ""
    return f"{ANALYSIS_VERSION} {home.verticals.fingerprint} {rates}"


def analyse(products: Iterable[Indexable], home: Home) -> Batch:
    """Each product is read once and then dropped, while it is still in the processor's cache."""
    words, general = home.verticals.words, home.verticals.general.name
    texts, columns, sheets = Texts(), Columns(home), SpecSheets(words)
    ids, families, facts = [], [], []
    for row, product in enumerate(products):
        vertical = product.vertical if product.vertical != general else None
        # Where no vertical gives attributes, short specs are facets.
        specs = sheets.add(row, product.specs, not vertical) if product.specs else None
        texts.add(_texts(product, specs), _keywords(product, home))
        columns.add(row, product, vertical)
        ids.append(product.id)
        families.append(product.family)
        facts.append((_earned(product), product.penalty, product.is_accessory))
    earned, penalty, is_accessory = np.array(facts, float).reshape(-1, 3).T
    popular = popularity_of(home.database.held(), sorted(ids))
    popularity = np.array([popular.get(id, 0.0) for id in ids])
    # The static score: what makes one of two equally fitting products the better answer.
    # A penalty can take away more than anything earns.
    quality = (1 - penalty) * (0.75 + 0.2 * earned + 0.05 * popularity)
    return Batch(
        ids=np.array(ids, np.int64),
        families=np.array(families, np.int64),
        **make_postings(texts, FIELDS, frozenset(map(fold, words.get("colours", ()))))._asdict(),
        signals={
            "quality": quality.astype(np.float32),
            "accessory": is_accessory.astype(np.float32),
        },
        numbers=columns.numbers(),
        labels=columns.labels() | sheets.columns(),
    )


def _texts(product: Indexable, specs: str | None) -> list[tuple[int, str]]:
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
    if specs is not None:
        texts.append((SPECS, specs[:MOST_TEXT_CHARACTERS]))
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


def _earned(product: Indexable) -> float:
    completeness = (
        bool(product.prices) + product.has_picture + bool(product.specs or product.description)
    ) / 3
    shops = min(len(product.sources) - 1, 4) / 4
    return 0.4 * product.in_stock + 0.25 * completeness + 0.15 * shops + 0.2 * product.authority
