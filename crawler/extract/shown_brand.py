"""The brand, from what the visible page says of it and links to."""

import re

from catalog.attributes import clean_spec
from catalog.text import tidy
from crawler.extract.details import labelled
from crawler.extract.layout import Layout
from crawler.extract.page import Page, TextBudget
from crawler.extract.specs import Pair
from crawler.extract.words import ADDRESSES, LABELS, Role, label_key

_MAX_BRAND = 40
_MAX_LINKS = 1_000
_BRAND_FOLDER = "|".join(ADDRESSES["brand_folders"])
_BRAND_LINK = re.compile(f"(?<![a-z])(?:{_BRAND_FOLDER})[sn]?(?![a-z])", re.IGNORECASE)
_BRAND_LINKS = ", ".join(f"a[href*={folder}]" for folder in ADDRESSES["brand_folders"])


def usable_brand(text: str | None) -> str | None:
    if not text or "://" in text:
        return None
    text = text.partition(" | ")[0].rpartition(": ")[2]
    if len(text) > _MAX_BRAND or text.isdigit():
        return None
    return None if label_key(text) in LABELS["no_brand"] | LABELS["brand"] else text


def shown_brand(layout: Layout, pairs: list[Pair], page_title: str) -> str | None:
    for pair in labelled(pairs, "brand"):
        is_filter = layout.owners[pair.at].context & Role.SIDE or pair.at < layout.origin - 15
        if not is_filter and (brand := usable_brand(clean_spec(pair.value).partition("; ")[0])):
            return brand
    for at in sorted(layout.near_title(6, 20), key=lambda at: abs(at - layout.origin)):
        text = layout.texts[at].removeprefix("by ").removeprefix("By ")
        if label_key(text) in LABELS["brand"] and at + 1 < len(layout.texts):
            return usable_brand(layout.texts[at + 1])
        boxes = layout.owners[at].upward(3)
        is_named = any(box.roles & Role.BRAND and len(box) <= 2 for box in boxes)
        is_likely = abs(at - layout.origin) <= 2 or text.lower() in page_title.lower()
        if is_named and is_likely and (brand := usable_brand(text)):
            return brand
    return None


def linked_brand(layout: Layout, name: str, page_title: str) -> str | None:
    """A link by the title that leads to a brand's page, or is worded as the page's title begins."""
    linked = []
    for at in layout.near_title(6, 30):
        text, offset = layout.texts[at], at - layout.origin
        link = layout.link_at(at) if 1 < len(text) < len(name) else None
        if not link or layout.owners[at].context & Role.CHROME:
            continue
        if _BRAND_LINK.search(link):
            if text.lower() in name.lower():
                return usable_brand(text)
            linked.append((offset, text))
        elif offset == -1 and page_title.lower().startswith(f"{text} {name[:4]}".lower()):
            return usable_brand(text)
    # Several such links are a menu of brands.
    return usable_brand(linked[0][1]) if len(linked) == 1 and abs(linked[0][0]) <= 3 else None


def listed_brand(page: Page, name: str) -> str | None:
    """Of the brands that the site links to anywhere, the one that the name mentions first."""
    lowered, found, budget = f" {name.lower()} ", [], TextBudget()
    for link in page.tree.css(_BRAND_LINKS)[:_MAX_LINKS]:
        logo = link.css_first("img[alt]")
        text = tidy(budget.text(link)) or (tidy(logo.attrs.sget("alt")) if logo else "")
        at = lowered.find(f" {text.lower()} ")
        address = link.attrs.sget("href").lower()
        # Under `/brands/acme/` there are also links to Acme's ranges, which are not brands.
        if at >= 0 and (folder := _BRAND_LINK.search(address)) and usable_brand(text):
            depth = address[folder.end() :].partition("?")[0].strip("/").count("/")
            found += [] if depth else [(at, -len(text), text)]
    return min(found)[2] if found else None
