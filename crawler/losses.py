"""Tells a product that really went, or lost a field, from a site that is broken or redesigned.

A page that lost something is held: its offers stay as they were. When the walk is over, a loss
that few pages show gets a second look and is then believed. One that most show fails the run.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from catalog import clock, frontier
from catalog.rows import Row
from catalog.settings.crawl import CrawlSettings

# Their order gives the bits of `PageRecord.fields`, and which loss a page is held for.
FIELDS = ("price", "specs", "image", "availability", "brand", "sku", "description")
MISSING = "missing"
# A block notice that we do not recognise looks like this, so it takes a day to be believed.
EMPTIED = "emptied"
_LEAST_PAGES = 3
_SITE_WIDE_SHARE = 0.5


class Judgement(NamedTuple):
    believed: set[str]  # symptoms
    complaint: str | None  # why the run fails


def fields_of(rows: Sequence[Row]) -> int:
    return sum(
        1 << bit for bit, name in enumerate(FIELDS) if any(getattr(row, name) for row in rows)
    )


def lost_field(before: int, rows: Sequence[Row]) -> str | None:
    lost = before & ~fields_of(rows)
    if all(row.availability == "out_of_stock" for row in rows):
        lost &= ~1  # shops often hide the price of what they cannot sell
    return next((name for bit, name in enumerate(FIELDS) if lost >> bit & 1), None)


def judge(connection: Connection, site_id: int, settings: CrawlSettings) -> Judgement:
    believed, complaints = set(), []
    held = frontier.held_symptoms(connection, site_id)
    products = frontier.product_fields(connection, site_id) if held else {}
    without_product = sum(number for symptom, number, _ in held if symptom not in FIELDS)
    for symptom, number, since in held:
        bit = 1 << FIELDS.index(symptom) if symptom in FIELDS else 0
        total = sum(count for fields, count in products.items() if fields & bit == bit)
        lost = number if bit else without_product
        is_site_wide = lost == total > 1 or lost >= max(_LEAST_PAGES, total * _SITE_WIDE_SHARE)
        has_lasted = clock.now() - since >= settings.hold_days * clock.DAY
        if not is_site_wide or (has_lasted and symptom != "price"):
            believed.add(symptom)
        else:
            complaints.append(f"{number:,} of {total:,} product pages {_described(symptom)}")
    if not complaints:
        return Judgement(believed, None)
    advice = "The site may be broken, redesigned or blocking us. The last good data is kept."
    return Judgement(believed, f"{'; '.join(complaints)}. {advice}")


def _described(symptom: str) -> str:
    wording = {MISSING: "are missing", EMPTIED: "show no product"}
    return wording.get(symptom, f"lost their {symptom}")
