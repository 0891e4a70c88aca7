"""The links of a page that a crawl may follow."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urljoin

from catalog.errors import UserError
from catalog.tables.base import fingerprint
from catalog.urls import canonical, origin
from crawler.extract import Page
from crawler.scope import Scope
from crawler.words import ACTIONS, NOT_PAGES

MOST_LINKS = 5000
_LONGEST_ANCHOR = 100
_MOST_TARGETS_OF_A_NAME = 2
_URL_PARTS = re.compile("[/?&=.]")
_LINKS = "a, area, frame, link[rel=next], link[rel=canonical], meta[http-equiv=refresh i]"
_REFRESH = re.compile(r"""url\s*=\s*["']?([^"']+)""", re.IGNORECASE)


class Link(NamedTuple):
    key: int
    url: str
    anchor: str = ""
    has_picture: bool = False  # as the cards of a product list have
    is_name: bool = False  # the anchor tells this target from the others, unlike "Details"


class LinkReader:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # Most of a page's links are its site's navigation, which is worked out once.
        self._resolve = lru_cache(maxsize=4096)(self._target)

    def links(self, page: Page) -> list[Link]:
        folder = page.absolute(".") or page.url
        root = origin(folder)
        pictures = {node.mem_id for node in page.tree.css("a:has(img)")}
        urls: dict[int, str] = {}
        anchors: dict[int, str] = {}
        pictured = set()
        for node in page.tree.css(_LINKS)[:MOST_LINKS]:
            attributes = node.attributes
            href = _address(attributes)
            if not href or href[0] == "#" or "nofollow" in (attributes.get("rel") or "").lower():
                continue
            base = root if href.startswith(("/", "http://", "https://")) else folder
            if not (target := self._resolve(page.url if href[0] == "?" else base, href)):
                continue
            key, urls[target[0]] = target
            if node.mem_id in pictures:
                pictured.add(key)
            if not anchors.get(key):
                text = node.text(separator=" ").strip() or attributes.get("title") or ""
                anchors[key] = " ".join(text[: 4 * _LONGEST_ANCHOR].split())[:_LONGEST_ANCHOR]
        uses = Counter(anchors.values())
        return [
            Link(key, urls[key], text, key in pictured, uses[text] <= _MOST_TARGETS_OF_A_NAME)
            for key, text in anchors.items()
        ]

    def link_to(self, url: str) -> Link | None:
        target = self._target("", url)
        return Link(*target) if target else None

    def _target(self, base: str, href: str) -> tuple[int, str] | None:
        try:
            url = canonical(urljoin(base, href))
        except (UserError, ValueError):
            return None
        if self._scope.refusal(url, "page"):
            return None
        path, _, query = url.split("/", 3)[3].lower().partition("?")
        _, dot, extension = path.rpartition(".")
        # Deeper in a path, `basket` or `register` is more likely something that the shop sells.
        parts = _URL_PARTS.split("/".join([*path.split("/")[:2], query]))
        if (dot and extension in NOT_PAGES) or not ACTIONS.isdisjoint(parts):
            return None
        return fingerprint(url), url


def _address(attributes: dict[str, str | None]) -> str:
    if "http-equiv" in attributes:
        found = _REFRESH.search(attributes.get("content") or "")
        return found[1].strip() if found else ""
    return (attributes.get("href") or attributes.get("src") or "").strip()
