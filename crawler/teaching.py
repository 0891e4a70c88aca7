"""Gathers the pages that `specseek learn` works on."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from catalog.errors import UserError
from catalog.home import Home
from catalog.structured import read_text
from crawler.extract import Page
from crawler.extract.learn import MAX_EXAMPLES, MAX_OTHERS, Example, Learned, learn
from crawler.extract.learn_urls import similar_links
from crawler.extract.rules import parse_rules
from crawler.preview import is_address, open_page

OTHERS_FOUND = 5
SECONDS_BETWEEN_FETCHES = 1.0


class Given(msgspec.Struct, forbid_unknown_fields=True):
    """A page, by its address or as a file saved from that address, and the values wanted."""

    file: str | None = None
    url: str | None = None
    values: dict[str, str | int | float] = {}


def from_arguments(arguments: Sequence[str]) -> list[Given]:
    """Each page is followed by its `FIELD=VALUE` pairs."""
    pages: list[Given] = []
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if is_address(argument):
            pages.append(Given(url=argument))
        elif not equals or _is_file(argument):
            pages.append(Given(file=argument))
        elif not pages or not name:
            raise UserError(f"{argument}: give a page first, then its values as FIELD=VALUE.")
        elif name == "url":
            pages[-1].url = value
        else:
            pages[-1].values[name] = value
    return pages


def from_file(path: Path) -> list[Given]:
    pages = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            page = msgspec.json.decode(line, type=Given) if line.strip() else None
        except msgspec.DecodeError as error:
            raise UserError(f"{path}, line {number}: {error}") from error
        if page and page.file and _is_file(str(path.parent / page.file)):
            page.file = str(path.parent / page.file)
        elif page and not (page.file or page.url):
            raise UserError(f"{path}, line {number}: give a `file` or a `url`.")
        pages += [page] if page else []
    return pages


def teach(
    home: Home, pages: Sequence[Given], rules_toml: str, warn: Callable[[str], None]
) -> Learned:
    """Learns from the pages that have values, and tries the rules on those that have none."""
    taught = [page for page in pages if page.values]
    if not 1 <= len(taught) <= MAX_EXAMPLES:
        raise UserError(
            f"Give 1 to {MAX_EXAMPLES} pages, each followed by the values wanted from it, "
            "such as: name='Star X1' price=499"
        )
    rules = parse_rules(rules_toml, "the rules")
    has_fetched = False

    def opened(page: Given) -> Page:
        nonlocal has_fetched
        if not page.file:
            time.sleep(SECONDS_BETWEEN_FETCHES if has_fetched else 0)
            has_fetched = True
        return open_page(home, page.file or page.url or "", rules, page.url)

    def readable(others: Iterable[Given]) -> Iterator[Page]:
        for other in others:
            try:
                yield opened(other)
            except UserError as error:
                warn(f"Not tried: {error}")

    examples = [
        Example(opened(page), {name: str(value) for name, value in page.values.items()})
        for page in taught
    ]
    others = [page for page in pages if not page.values][:MAX_OTHERS]
    others = others or list(islice(_neighbours(taught, examples), OTHERS_FOUND))
    return learn(examples, list(readable(others)), rules_toml)


def _neighbours(taught: list[Given], examples: list[Example]) -> Iterator[Given]:
    """Files beside the saved examples, and like addresses that the fetched ones link to."""
    fetched = [
        example.page for given, example in zip(taught, examples, strict=True) if not given.file
    ]
    yield from (Given(url=link) for link in similar_links(fetched))
    files = [Path(given.file).resolve() for given in taught if given.file]
    beside = {
        path for file in files for path in file.parent.iterdir() if path.suffix == file.suffix
    }
    yield from (Given(file=str(path)) for path in sorted(beside - set(files)) if path.is_file())


def _is_file(text: str) -> bool:
    try:
        return Path(text).is_file()
    except OSError:  # a long value is no file's name
        return False
