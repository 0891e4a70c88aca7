"""Works out what the verticals say about an offer."""

import msgspec

from catalog.attributes import typed_attributes
from catalog.home import Home
from catalog.matching.families import family_key
from catalog.offers import Offer, Sheet, read_sheet
from catalog.rows import Row

_encode = msgspec.json.Encoder().encode


def sheet_of(home: Home, row: Row) -> str:
    vertical, attributes = typed_attributes(row, home.verticals)
    title = home.titles.read(row.name, row.brand, row.category)
    is_known = title.brand in home.titles.brands.spellings
    brand = title.brand if is_known else row.brand
    sheet = Sheet(
        row.specs,
        row.spec_sections,
        row.attributes,
        attributes,
        vertical,
        home.titles.brand_name(brand) if brand else None,
        title.brand,
        None if title.model == row.name else title.model,
        title.key,
        family_key(row, title, vertical, home.titles),
        title.is_accessory,
    )
    return _encode(sheet).decode()


def renewed_sheet(home: Home, offer: Offer) -> str:
    """The offer's sheet under today's verticals."""
    sheet = read_sheet(offer.sheet)
    row = Row(
        name=offer.name,
        brand=offer.brand,
        category=offer.category,
        description=offer.description,
        specs=sheet.specs,
        spec_sections=sheet.spec_sections,
        attributes=sheet.stated_attributes,
    )
    return sheet_of(home, row)
