"""What a source says about one product, whether it was crawled, pushed or imported."""

from decimal import Decimal
from typing import Literal

import msgspec

Availability = Literal["in_stock", "out_of_stock", "preorder"]
AttributeValue = bool | int | float | str
# A list holds the choices of a row that stands for several variants: `storage_gb = [256, 512]`.
Attributes = dict[str, AttributeValue | list[AttributeValue]]


class Row(msgspec.Struct, kw_only=True, omit_defaults=True):
    name: str
    sku: str | None = None
    url: str | None = None
    brand: str | None = None
    category: str | None = None  # `A > B`
    description: str | None = None
    gtin: str | None = None
    mpn: str | None = None
    image: str | None = None  # the source's address for it, which is never shown to visitors
    price: Decimal | None = None
    list_price: Decimal | None = None
    currency: str | None = None  # ISO 4217
    availability: Availability | None = None
    rating: float | None = None  # out of 5
    specs: dict[str, str] = {}  # label to text, as the source words them
    spec_sections: dict[str, str] = {}  # label to the heading it stood under
    attributes: Attributes = {}
