"""Where a product page sits in its site: breadcrumbs, sibling tabs and linked documents."""

import re
from itertools import dropwhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from catalog.text import squeeze, tidy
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


class _Trail(NamedTuple):
    crumbs: list[str]
    first_link: str


def breadcrumbs(page: Page, markup: Markup, name: str, site_names: set[str]) -> str | None:
    """The path of categories above the product, as `A > B`."""
    written, first_link = _marked_crumbs(markup) or _shown_crumbs(page) or ([], "")
    crumbs = [
        text for each in written if (text := each.strip(_CRUMB_SEPARATORS).replace(" > ", " "))
    ]
    if crumbs and (
        (written[0] and _SITE_ROOT.fullmatch(first_link))
        or squeeze(crumbs[0].partition(".")[0]) in map(squeeze, site_names)
    ):
        del crumbs[0]
    crumbs = list(dropwhile(_is_top, crumbs))
    own = words_of(name)
    while crumbs and (
        len(own & words_of(crumbs[-1])) >= 0.7 * len(own)
        or crumbs[-1].endswith(("...", "…"))
        or label_key(crumbs[-1]) in LABELS["spec_tab"]
    ):
        crumbs.pop()
    return " > ".join(list(dict.fromkeys(crumbs))[:_MAX_CRUMBS]) or None


def _is_top(crumb: str) -> bool:
    return label_key(crumb) in LABELS["home"] or crumb.endswith("首页")


def _marked_crumbs(markup: Markup) -> _Trail | None:
    for _, trail in markup.of_type(frozenset({"breadcrumblist"})):
        steps = markup.objects(trail, "itemListElement")[:50]
        steps.sort(key=lambda step: (markup.text(step, "position") or "").zfill(3))
        names = [plain(markup.text(step, "name", "item")) or "" for step in steps]
        if any(names):
            return _Trail(names, markup.text(steps[0], "item", inner=("@id",)) or "")
    return None


def _shown_crumbs(page: Page) -> _Trail | None:
    body = page.tree.body
    for trail in body.css(_TRAIL)[:5] if body else ():
        links = trail.css("a")
        if 0 < len(links) <= 2 * _MAX_CRUMBS and trail.css_first("h1") is None:
            return _Trail(list(map(_crumb_text, links)), links[0].attrs.get("href") or "")
    return None


def _crumb_text(link: LexborNode) -> str:
    """Responsive themes hold the words twice, and show one copy at a time."""
    return " ".join(dict.fromkeys(filter(None, map(tidy, link.text(separator="\n").split("\n")))))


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
