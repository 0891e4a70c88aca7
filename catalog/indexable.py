"""All that the index needs to know about one product."""

import msgspec

from catalog.rows import Attributes


class Indexable(msgspec.Struct, kw_only=True, gc=False, array_like=True):
    """Stored packed, by position: a new field needs a new `RECIPE_VERSION`."""

    id: int
    family: int
    name: str
    other_names: list[str]  # what its other offers call it
    model_keys: list[str]  # `Title.key` of each of its names
    is_accessory: bool
    brand: str | None
    category: str | None
    vertical: str | None
    description: str  # at most one offer's
    specs: dict[str, str]
    extra_text: str  # anchor texts, datasheets and manuals
    codes: list[str]  # SKUs, MPNs and GTINs
    attributes: Attributes
    prices: dict[str, float]  # the lowest current price in each currency, in major units
    sources: list[str]
    in_stock: bool
    has_picture: bool
    authority: float  # 0 to 1, from the link graph
    penalty: float  # 0 to 1: stuffed with keywords, or offered only by sites that are down
    created_at: int
    updated_at: int
    other_categories: list[str] = []  # where its other offers are filed
