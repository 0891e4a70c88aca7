"""An offer as it is stored: what one source says about one product."""

from typing import Any

import msgspec
from sqlalchemy import Select, select

from catalog.lookup import KEYS
from catalog.rows import Attributes, Availability
from catalog.tables.products import offers


class Sheet(msgspec.Struct, omit_defaults=True, gc=False):
    """An offer's specs, and what the verticals made of the offer."""

    specs: dict[str, str] = {}
    spec_sections: dict[str, str] = {}
    stated_attributes: Attributes = {}  # those that came typed from the source
    attributes: Attributes = {}
    vertical: str | None = None
    brand: str | None = None  # as it is shown
    brand_key: str | None = None
    model: str | None = None  # none when it is the whole name
    model_key: str = ""
    family_key: str | None = None
    is_accessory: bool = False


class Offer(msgspec.Struct, gc=False):
    """The fields are the table's columns, in order."""

    id: int
    site_id: int
    product_id: int
    page_id: int | None  # none when it was imported or pushed
    lookup_key: int  # these three find it again: see `catalog.store.identity`
    url_key: int | None
    image_key: int | None
    digest: int  # of the row that it was made from
    retired: bool
    stale: bool
    created_at: int
    changed_at: int
    checked_at: int
    price: int | None  # minor units, as are the next two prices
    list_price: int | None
    currency: str | None
    previous_price: int | None
    priced_at: int | None  # when the price became what it is
    availability: Availability | None
    rating: float | None
    gtin: str | None
    thumbnail: str | None
    name: str
    sku: str | None
    url: str | None
    other_urls: str | None  # where else it has been seen, one on each line
    brand: str | None
    category: str | None
    mpn: str | None
    image: str | None
    description: str | None
    sheet: str  # JSON of a `Sheet`

    @property
    def is_current(self) -> bool:
        """Whether a shopper could count on its price."""
        return not self.stale and self.availability != "out_of_stock"


read_sheet = msgspec.json.Decoder(Sheet).decode


def _by(column: Any) -> Select[*tuple[Any, ...]]:
    return select(*(offers.c[name] for name in Offer.__struct_fields__)).where(column.in_(KEYS))


BY_ID = _by(offers.c.id)
BY_PRODUCT = _by(offers.c.product_id)
BY_PAGE = _by(offers.c.page_id)
BY_LOOKUP_KEY = _by(offers.c.lookup_key)
BY_URL_KEY = _by(offers.c.url_key)
BY_IMAGE_KEY = _by(offers.c.image_key)
