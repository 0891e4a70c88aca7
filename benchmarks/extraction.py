"""Pages per second of automatic extraction, against extruct on the same pages.

    python -m benchmarks.extraction FOLDER

FOLDER holds `labels.jsonl`, each line with a page's `file` (HTML, maybe gzipped) and `url`.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import extruct

from crawler.extract import Page, decode, extract

Saved = tuple[str, str]  # address and HTML


def load(folder: Path) -> list[Saved]:
    pages = []
    for line in (folder / "labels.jsonl").read_text("utf-8").splitlines():
        entry = json.loads(line)
        body = (folder / entry["file"]).read_bytes()
        is_gzipped = entry["file"].endswith(".gz")
        pages.append((entry["url"], decode(gzip.decompress(body) if is_gzipped else body)))
    return pages


def with_specseek(url: str, html: str) -> object:
    return extract(Page(url, html))


def with_extruct(url: str, html: str, **options: object) -> object:
    return extruct.extract(html.encode(), base_url=url, errors="ignore", **options)


def pages_per_second(read: Callable[[str, str], object], pages: list[Saved]) -> float:
    """One pass, in CPU time. A second would flatter the caches, which a crawl meets cold."""
    read(*pages[0])
    started = time.process_time()
    for page in pages[1:]:
        read(*page)
    return (len(pages) - 1) / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    pages = load(parser.parse_args().folder)
    ours = pages_per_second(with_specseek, pages)
    print(f"specseek: {ours:.1f} pages/s on {len(pages)} pages")
    peers: dict[str, Callable[[str, str], object]] = {
        "extruct, its defaults": with_extruct,
        "extruct, the four syntaxes that we read": partial(
            with_extruct, syntaxes=["json-ld", "microdata", "rdfa", "opengraph"]
        ),
        "extruct, without RDFa": partial(
            with_extruct, syntaxes=["json-ld", "microdata", "opengraph"]
        ),
    }
    for name, read in peers.items():
        rate = pages_per_second(read, pages)
        print(f"{name}: {rate:.1f} pages/s; specseek is {ours / rate:.1f}x")


if __name__ == "__main__":
    main()
