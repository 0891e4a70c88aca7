"""Reads sitemaps, their indexes, RSS and Atom feeds and plain lists, gzipped or not."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

from catalog.errors import UserError

# The protocol allows 50 MB and 50,000 entries.
MOST_SITEMAP_BYTES = 64 * 2**20
MOST_SITEMAP_ENTRIES = 200_000
_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")


class Entry(NamedTuple):
    url: str
    changed_at: int | None = None
    is_sitemap: bool = False


def read_sitemap(body: bytes) -> list[Entry]:
    if body.startswith(b"\x1f\x8b"):
        try:
            with gzip.GzipFile(fileobj=BytesIO(body)) as file:
                body = file.read(MOST_SITEMAP_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"the sitemap's gzip data is damaged: {error}") from error
    if len(body) > MOST_SITEMAP_BYTES:
        raise UserError(f"the sitemap is larger than {MOST_SITEMAP_BYTES // 2**20} MB")
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    entries = _listed(body) if body[:4].lower() == b"http" else _in_xml(body)
    return list(islice(entries, MOST_SITEMAP_ENTRIES))


def _listed(body: bytes) -> Iterator[Entry]:
    return (Entry(line.decode(errors="replace").strip()) for line in BytesIO(body) if line.strip())


def _in_xml(body: bytes) -> Iterator[Entry]:
    elements = etree.iterparse(BytesIO(body), tag=_ENTRIES, recover=True, resolve_entities=False)
    with suppress(etree.XMLSyntaxError):  # what came before the damage is still good
        for _, element in elements:
            parent = element.getparent()
            # Feeds have `url` elements too, for their logos.
            if _name(element) == "url" and (parent is None or _name(parent) != "urlset"):
                continue
            if url := _address(element):
                yield Entry(url, _changed_at(element), _name(element) == "sitemap")
            element.clear()
            while element.getprevious() is not None and parent is not None:
                del parent[0]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _address(element: Any) -> str:
    for child in element:
        is_page_link = _name(child) == "link" and child.get("rel", "alternate") == "alternate"
        if _name(child) == "loc" or (is_page_link and _name(element) != "url"):
            return str(child.text or child.get("href", "")).strip()
    return str(element.text or "").strip()


def _changed_at(element: Any) -> int | None:
    for child in element:
        if (name := _name(child)) in ("lastmod", "updated", "pubDate"):
            parse = parsedate_to_datetime if name == "pubDate" else datetime.fromisoformat
            with suppress(ValueError, OverflowError):
                moment = parse((child.text or "").strip())
                return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return None
