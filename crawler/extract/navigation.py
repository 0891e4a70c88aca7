"""Where a product page sits in its site: breadcrumbs, sibling tabs and linked documents."""

import re
from typing import NamedTuple

from catalog.text import tidy
from crawler.extract.claims import plain
from crawler.extract.layout import Layout
from crawler.extract.markup import Markup
from crawler.extract.page import Page
from crawler.extract.title import words_of
from crawler.extract.words import LABELS, Role, label_key

MAX_DOCUMENTS = 20
_MAX_CRUMBS = 8
_TAB_REACH = 45  # texts after the title
_TRAIL = "[class*=crumb i], [id*=crumb i], [class~=bread], nav[aria-label*=crumb i]"
_DOCUMENT = re.compile(r"\.(?:pdf|docx?)(?:$|[?#])", re.IGNORECASE)
_INDEX_FILE = re.compile(r"/(?:index\.\w+)?$")
_SITE_ROOT = re.compile(r"/|https?://[^/?]+/?")
_CRUMB_SEPARATORS = " >/›»|→\\·"


class Tabs(NamedTuple):
    """The addresses of a product's other pages. None where that tab is this page, or missing."""

    overview: str | None = None
    specs: str | None = None


def breadcrumbs(page: Page, markup: Markup, name: str) -> str | None:
    """The path of categories above the product, as `A > B`."""
    crumbs = _marked_crumbs(markup) or _shown_crumbs(page)
    crumbs = [
        text for each in crumbs if (text := each.strip(_CRUMB_SEPARATORS).replace(" > ", " "))
    ]
    if crumbs and (label_key(crumbs[0]) in LABELS["home"] or crumbs[0].endswith("首页")):
        del crumbs[0]
    own = words_of(name)
    while crumbs and (
        len(own & words_of(crumbs[-1])) >= 0.7 * len(own)
        or crumbs[-1].endswith(("...", "…"))
        or label_key(crumbs[-1]) in LABELS["spec_tab"]
    ):
        crumbs.pop()
    return " > ".join(list(dict.fromkeys(crumbs))[:_MAX_CRUMBS]) or None


def _marked_crumbs(markup: Markup) -> list[str]:
    for _, trail in markup.of_type(frozenset({"breadcrumblist"})):
        steps = markup.objects(trail, "itemListElement")[:50]
        steps.sort(key=lambda step: (markup.text(step, "position") or "").zfill(3))
        return [name for step in steps if (name := plain(markup.text(step, "name", "item")))]
    return []


def _shown_crumbs(page: Page) -> list[str]:
    body = page.tree.body
    for trail in body.css(_TRAIL)[:5] if body else ():
        links = trail.css("a")
        if 0 < len(links) <= 2 * _MAX_CRUMBS and trail.css_first("h1") is None:
            is_rooted = _SITE_ROOT.fullmatch(links[0].attrs.get("href") or "")
            return [tidy(link.text()) for link in links[1 if is_rooted else 0 :]]
    return []


def find_tabs(page: Page, layout: Layout) -> Tabs:
    found: dict[str, str | None] = {}
    for at in layout.near_title(0, _TAB_REACH):
        key = label_key(layout.texts[at])
        for kind in ("overview_tab", "spec_tab"):
            if key in LABELS[kind] and kind not in found:
                is_open = any(
                    box.roles & Role.ACTIVE and len(box) == 1 for box in layout.owners[at].upward(3)
                )
                found[kind] = None if is_open else _other_page(page, layout.link_at(at))
    return Tabs(found.get("overview_tab"), found.get("spec_tab")) if "spec_tab" in found else Tabs()


def _other_page(page: Page, link: str | None) -> str | None:
    url = page.absolute((link or "").partition("#")[0])
    if url is None or _DOCUMENT.search(url) or url.split("/")[2:3] != page.url.split("/")[2:3]:
        return None
    here = page.url.partition("#")[0] if "?" in url else re.split("[?#]", page.url)[0]
    return None if _INDEX_FILE.sub("", url) == _INDEX_FILE.sub("", here) else url


def linked_documents(page: Page, layout: Layout) -> list[str]:
    links = (
        box.node.attrs.get("href") or ""
        for box in layout.boxes
        if box.tag == "a" and (not len(box) or layout.texts[box.start])
    )
    urls = (page.absolute(link.partition("#")[0]) for link in links if _DOCUMENT.search(link))
    return list(dict.fromkeys(filter(None, urls)))[:MAX_DOCUMENTS]
