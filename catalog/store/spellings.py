"""One spelling for each brand that no vertical knows, so that it is one choice in the facet."""

from collections.abc import Iterable

from sqlalchemy import select

from catalog.ledger import Ledger
from catalog.lookup import KEYS
from catalog.offers import Sheet
from catalog.tables.base import fingerprint
from catalog.tables.products import brand_spellings
from catalog.upsert import put_rows

_SPELLINGS = select(brand_spellings).where(brand_spellings.c.brand_key.in_(KEYS))


def spellings_of(ledger: Ledger, sheets: Iterable[Sheet]) -> dict[str | None, str]:
    """By brand key. The first spelling ever stored stands, until a vertical lists the brand."""
    known = ledger.home.titles.brands.spellings
    written: dict[str, str] = {}
    for sheet in sheets:
        if sheet.brand and sheet.brand_key and sheet.brand_key not in known:
            written.setdefault(sheet.brand_key, sheet.brand)
    keys = {fingerprint(key): key for key in written}
    stored: dict[int, str] = dict(ledger.rows(_SPELLINGS, keys.keys()))
    new = {id: written[key] for id, key in keys.items() if id not in stored}
    put_rows(ledger.connection, brand_spellings, ("brand_key", "name"), sorted(new.items()))
    return {keys[id]: name for id, name in (stored | new).items()}
