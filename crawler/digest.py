"""All that a crawl wants from one page, worked out with no I/O."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import msgspec

from catalog.errors import UserError
from catalog.pages import Source
from catalog.sites import Site
from catalog.store.cleaning import check_row
from catalog.text import fold
from crawler.duplicates import sketch_of
from crawler.extract import Extraction, Page
from crawler.extract.rules import extract_with
from crawler.extract.rules_schema import parse_rules
from crawler.links import Link, LinkReader
from crawler.robots import AGENT, directives
from crawler.scope import Scope
from crawler.stuffing import stuffing
from crawler.words import BLOCK_NOTICES

_LONGEST_NOTICE = 1000  # characters
MOST_LINKS_OF_NOTICE = 5
_NOTICE = re.compile("|".join(map(re.escape, BLOCK_NOTICES)))
_ROBOTS_TAGS = f"meta[name=robots i], meta[name={AGENT} i]"


class Digest(msgspec.Struct):
    extraction: Extraction
    links: list[Link] = []
    is_unwanted: bool = False  # it shows a product, which `noindex` or the topics leave out
    is_on_topic: bool = True
    notice: str | None = None  # the words that show it to be a block page
    source: Source | None = None
    sketch: bytes = b""
    penalty: float = 0.0


class Topics:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = [fold(word) for word in words if word.strip()]

    def __bool__(self) -> bool:
        return bool(self._words)

    def are_in(self, *texts: str | None) -> bool:
        """True too for a site that has none."""
        if not self._words:
            return True
        text = fold(" ".join(filter(None, texts)))
        return any(word in text for word in self._words)


class Digester:
    """Reads the pages of one site."""

    def __init__(self, site: Site) -> None:
        self.rules = parse_rules(site.rules, f"The rules of {site.name}")
        self._links = LinkReader(Scope(site.url, site.options))
        self._topics = Topics(site.options.topics)

    def digest(self, url: str, html: str, robots_header: str = "") -> Digest:
        page = Page(url, html)
        extraction = extract_with(page, self.rules)
        text, extraction.main_text = extraction.main_text, ""
        drop_bad_rows(extraction)
        tags = [node.attrs.get("content") or "" for node in page.tree.css(_ROBOTS_TAGS)]
        asked = {word for line in (*tags, *robots_header.split("\n")) for word in directives(line)}
        digest = Digest(extraction, [] if "nofollow" in asked else self._links.links(page))
        if main_page := extraction.spec_page_of and self._links.link_to(extraction.spec_page_of):
            digest.links.append(main_page._replace(has_picture=True))
        if not extraction.products:
            digest.is_on_topic = self._topics.are_in(text, unquote(url))
            digest.notice = _notice(page, text, digest.links)
            return digest
        main = extraction.products[0]
        digest.is_on_topic = self._topics.are_in(main.name, main.category, text, unquote(url))
        if "noindex" in asked or not digest.is_on_topic:
            digest.is_unwanted, extraction.products = True, []
            return digest
        digest.source = Source.of(url, html)
        digest.sketch, digest.penalty = sketch_of(text), stuffing(main)
        return digest


def drop_bad_rows(extraction: Extraction) -> None:
    good = []
    for row in extraction.products:
        try:
            check_row(row)
            good.append(row)
        except UserError as error:
            extraction.reason = str(error)
    extraction.products = good


def _notice(page: Page, text: str, links: list[Link]) -> str | None:
    if len(text) > _LONGEST_NOTICE:
        return None
    headings = [node.text() for node in page.tree.css("title, h1")[:3]]
    # A shop's own contact form may mention a captcha, but it keeps the shop's navigation.
    body = [text] if len(links) <= MOST_LINKS_OF_NOTICE else []
    found = _NOTICE.search(" ".join(headings + body).lower())
    return found[0] if found else None
