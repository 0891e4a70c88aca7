"""Field F1 of `specseek learn`: it learns from a few pages of each site and is scored on the rest.

    python -m benchmarks.learning FOLDER [--examples 3] [--start 0] [--misses]

FOLDER holds `labels.jsonl`, with lines of {"file", "url", "labels": {field: [accepted, ...]}}, and
the pages of each site in a folder of their own, as in the SWDE data set.
"""

import argparse
import html
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import msgspec

from catalog.prices import parse_price
from crawler.extract import Page
from crawler.extract.learn import Example, learn, trial
from crawler.extract.learn_candidates import comparable
from crawler.extract.rules import Rules
from crawler.preview import saved_page

UNLABELLED_PAGES = 5
_NAMES = {"title": "name", "model": "name", "manufacturer": "brand"}


class Labelled(msgspec.Struct):
    file: str
    url: str
    labels: dict[str, list[str]]


def plain(field: str, text: str) -> object:
    return comparable(parse_price(html.unescape(text)) if field == "price" else text)


def score_site(
    pages: list[tuple[Page, dict[str, list[str]]]], count: int, show_misses: bool
) -> dict[str, float]:
    examples = [
        Example(page, {field: next(iter(accepted), "") for field, accepted in labels.items()})
        for page, labels in pages[:count]
    ]
    learned = learn(examples, [page for page, _ in pages[count : count + UNLABELLED_PAGES]])
    if show_misses:
        print(learned.toml, *learned.warnings, sep="\n")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for page, labels in pages[count:]:
        for field, value in trial(page, learned.rules, list(labels)).values.items():
            truth = {plain(field, text) for text in labels[field]}
            if value is not None and plain(field, value) in truth:
                counts[field]["right"] += 1
            elif value is not None or truth:
                counts[field]["wrong"] += (value is not None) + bool(truth)
                if show_misses:
                    print(f"{page.url} {field}: {value!r}, expected {labels[field]}")
    return {f: 2 * c["right"] / (2 * c["right"] + c["wrong"]) for f, c in counts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--examples", type=int, default=3)
    parser.add_argument("--start", type=int, default=0, help="the first page to learn from")
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    sites: dict[str, list[Labelled]] = defaultdict(list)
    for line in (args.folder / "labels.jsonl").read_bytes().splitlines():
        entry = msgspec.json.decode(line, type=Labelled)
        sites[Path(entry.file).parent.name].append(entry)
    figures: list[float] = []
    for site, entries in sites.items():
        pages = [
            (
                saved_page(args.folder / entry.file, Rules(), entry.url),
                {_NAMES.get(field, field): texts for field, texts in entry.labels.items()},
            )
            for entry in entries[args.start :] + entries[: args.start]
        ]
        scores = score_site(pages, args.examples, args.misses)
        print(f"{site}: " + ", ".join(f"{field} {f1:.3f}" for field, f1 in scores.items()))
        figures += scores.values()
    print(f"mean field F1: {mean(figures):.3f}")


if __name__ == "__main__":
    main()
