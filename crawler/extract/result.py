"""What extraction makes of a page."""

from typing import Literal

import msgspec

from catalog.rows import Row

Kind = Literal["product", "list", "article", "other"]


class Extraction(msgspec.Struct):
    kind: Kind
    products: list[Row] = []  # the main product first, then its other variants
    origins: dict[str, str] = {}  # for each field of the main product, where its value came from
    reason: str | None = None  # why there is no product
    spec_page: str | None = None  # a second page that holds this product's specs
    spec_page_of: str | None = None  # this page holds the specs of the product at that address
    documents: list[str] = []  # linked PDF and Word files
    main_text: str = ""  # the page without its navigation and recommendations


def join_pages(main: Extraction, specs: Extraction) -> Extraction:
    """One product from its two pages. The spec page has the last word on specs, and fills gaps."""
    if not specs.products:
        return main
    if not main.products:
        return specs
    extra = specs.products[0]
    origins = dict(main.origins)
    products = []
    for row in main.products:
        # What tells variants apart is stated by the main page alone.
        own = {
            label: value
            for label, value in row.specs.items()
            if any(other.specs.get(label) != value for other in main.products)
        }
        gaps = ["brand", "category", "description", "image", "rating"]
        if len(main.products) == 1:
            gaps += ["gtin", "mpn", "availability"]
            if row.price is None:
                gaps += ["price", "list_price", "currency"]
        filled = {
            field: value
            for field in gaps
            if getattr(row, field) is None and (value := getattr(extra, field)) is not None
        }
        for field in [*filled, *(["specs"] if extra.specs else [])]:
            origins[field] = f"spec page: {specs.origins.get(field, 'rules')}"
        rest = {label: value for label, value in row.specs.items() if label not in extra.specs}
        products.append(
            msgspec.structs.replace(
                row,
                specs=extra.specs | rest | own,
                spec_sections=row.spec_sections | extra.spec_sections,
                attributes=extra.attributes | row.attributes,
                **filled,
            )
        )
    documents = list(dict.fromkeys(main.documents + specs.documents))
    return msgspec.structs.replace(main, products=products, origins=origins, documents=documents)
