"""Shows what pages yield, storing nothing: the work of `specseek extract`."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from catalog.attributes import clean_spec, typed_attributes
from catalog.errors import UserError
from catalog.home import Home
from catalog.rows import Row
from catalog.verticals import Verticals
from crawler.extract import Extraction, Page, decode, join_pages
from crawler.extract.page import MAX_CHARACTERS
from crawler.extract.rules import Rules, extract_with

# No character takes more bytes than this, so a file that is cut here is refused as too long.
_MAX_BYTES = 4 * MAX_CHARACTERS + 4
to_json = msgspec.json.Encoder(decimal_format="number").encode


class BatchLine(msgspec.Struct):
    file: str
    url: str | None = None


def is_address(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def open_page(home: Home, place: str, rules: Rules, url: str | None = None) -> Page:
    """The page at a web address, or in a file that was saved from `url`."""
    if not is_address(place):
        return saved_page(Path(place), rules, url)
    from crawler.fetch import fetch_page

    return fetch_page(place, home.settings, rules.encoding)


def saved_page(path: Path, rules: Rules, url: str | None = None) -> Page:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            body = file.read(_MAX_BYTES)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return Page(url or path.resolve().as_uri(), decode(body, encoding=rules.encoding))


def preview(
    home: Home, place: str, rules: Rules, url: str | None = None, spec_page: str | None = None
) -> dict[str, Any]:
    """One page's report. A fetched product's spec page is fetched too, as a crawl would."""
    page = open_page(home, place, rules, url)
    result = extract_with(page, rules)
    problem = None
    if spec_page:
        result = join_pages(
            result, extract_with(open_page(home, spec_page, rules, result.spec_page), rules)
        )
    elif is_address(place) and result.spec_page and _host(result.spec_page) == _host(page.url):
        try:
            result = join_pages(
                result, extract_with(open_page(home, result.spec_page, rules), rules)
            )
        except UserError as error:
            problem = f"The spec page was not read: {error}"
    return report(page.url, result, home.verticals) | ({"error": problem} if problem else {})


def preview_batch(home: Home, batch: Path, rules: Rules) -> Iterator[dict[str, Any]]:
    """A report for each line, in order. A bad line gets one too, with its `error`."""
    with batch.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, text in enumerate(lines, 1):
            if not text.strip():
                continue
            line = None
            try:
                line = msgspec.json.decode(text, type=BatchLine)
                beside = batch.parent / line.file
                page = saved_page(beside if beside.is_file() else Path(line.file), rules, line.url)
            except (msgspec.DecodeError, UserError) as error:
                cause = f"{batch}, line {number}: {error}"
                yield {"url": line.url if line else None, "products": [], "error": cause}
            else:
                yield report(page.url, extract_with(page, rules), home.verticals)


def report(url: str, result: Extraction, verticals: Verticals) -> dict[str, Any]:
    extras = {
        key: value
        for key in ("origins", "reason", "spec_page", "spec_page_of", "documents")
        if (value := getattr(result, key))
    }
    products = [_typed(row, verticals) for row in result.products]
    return {"url": url, "kind": result.kind, "products": products, **extras}


def _typed(row: Row, verticals: Verticals) -> dict[str, Any]:
    vertical, attributes = typed_attributes(row, verticals)
    specs = {label: clean_spec(text, verticals) for label, text in row.specs.items()}
    fields = msgspec.structs.asdict(row) | {"specs": specs, "vertical": vertical}
    stated = {key: value for key, value in fields.items() if value is not None}
    return stated | {"attributes": attributes}


def _host(url: str) -> str:
    return url.split("/")[2].lower()
