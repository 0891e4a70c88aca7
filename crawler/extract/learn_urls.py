"""The shape that the addresses of a site's product pages share."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from crawler.extract.page import Page

_ORIGIN = "^https?://[^/]+"
_ANY = "[^/?]+"


def url_pattern(urls: Sequence[str]) -> str | None:
    """A regular expression for addresses like these, or None if none is a web address."""
    by_depth: dict[int, list[list[str]]] = defaultdict(list)
    for url in urls:
        if re.match(_ORIGIN, url):
            segments = urlsplit(url).path.strip("/").split("/")
            by_depth[len(segments)].append(segments)
    shapes = [_shape(paths, all("?" in url for url in urls)) for paths in by_depth.values()]
    if not shapes:
        return None
    either = shapes[0] if len(shapes) == 1 else f"(?:{'|'.join(shapes)})"
    return rf"{_ORIGIN}/{either}/?(?:\?|$)"


def is_telling(pattern: str) -> bool:
    """Whether it asks for a word or a number, as `/[^/]+.html` does not."""
    shape = re.sub(r"\\\.[a-z]+", "", pattern.removeprefix(_ORIGIN))
    return any(map(str.isalnum, shape))


def similar_links(pages: Sequence[Page]) -> list[str]:
    """Links from these pages to others of the same host and shape."""
    known = [page.url for page in pages]
    pattern = url_pattern(known)
    hosts = {url.split("/")[2] for url in known if re.match(_ORIGIN, url)}
    links = (
        (page.absolute(link.attributes.get("href")) or "").partition("#")[0]
        for page in pages
        for link in page.tree.css("a[href]")
    )
    return [
        link
        for link in dict.fromkeys(links)
        if pattern and re.match(pattern, link) and link not in known and link.split("/")[2] in hosts
    ]


def _shape(paths: list[list[str]], has_query: bool) -> str:
    columns = list(zip(*paths, strict=True))
    # One address cannot show which part names the product; it is taken to be the last.
    is_alone = len({tuple(path) for path in paths}) == 1 and not has_query
    naming = len(columns) - 1 - (len(columns) > 1 and columns[-1][0].startswith("index."))
    return "/".join(
        _segment(column, is_alone and (at == naming or 0 < at < naming))
        for at, column in enumerate(columns)
    )


def _segment(written: Sequence[str], varies: bool) -> str:
    shapes = {re.sub("[0-9]+", r"\\d+", re.escape(each).replace(r"\-", "-")) for each in written}
    is_numbered = all(re.fullmatch(r"[A-Za-z_-]{0,8}[0-9]{3,}(?:\.[a-z]+)?", w) for w in written)
    if len(shapes) == 1 and (is_numbered or (len(set(written)) == 1 and not varies)):
        return shapes.pop()
    endings = {found[0] if (found := re.search(r"\.[a-z]{3,5}$", each)) else "" for each in written}
    return _ANY + (re.escape(endings.pop()) if len(endings) == 1 else "")
