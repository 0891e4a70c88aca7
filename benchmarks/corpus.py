"""Makes a catalogue of any size out of smaller ones, in the import format.

    python -m benchmarks.corpus OUTPUT.jsonl CATALOGUE... [--size 1000000]

The rows are shuffled, so a corpus of any size has the same mix. Once they are used up, each is
copied with another title and price. A row with no price is given one, so that filters and sorts
have every product to work on. The same arguments give the same file.
"""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Any

import click
import msgspec

Row = dict[str, Any]

_DIGITS = re.compile(r"[0-9]{3,}")
_AMOUNT = re.compile(r"[0-9][0-9,]*(?:\.[0-9]+)?")
# Rows that share one of these would be joined into one product.
_IDENTITY = ("url", "gtin", "mpn")


def read_lines(path: Path) -> list[str]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    return [line for line in text.split("\n") if line.strip()]


def rows(catalogues: Sequence[Path], currency: str) -> Iterator[Row]:
    """Without end: the originals, and then one round of copies after another."""
    random = Random(0)
    originals = [msgspec.json.decode(line) for path in catalogues for line in read_lines(path)]
    random.shuffle(originals)
    words: defaultdict[object, list[str]] = defaultdict(list)
    for row in originals:
        words[_shelf(row)] += row["name"].split()
        if not row.get("price"):
            row |= {"price": f"{random.lognormvariate(5.3, 1.3) + 1:.2f}", "currency": currency}
    yield from originals
    while originals:
        for row in originals:
            copy = {key: value for key, value in row.items() if key not in _IDENTITY}
            yield copy | {
                "name": _varied_title(row["name"], words[_shelf(row)], random),
                "price": varied_price(row["price"], random),
            }


def _shelf(row: Row) -> object:
    return row.get("category") or row.get("brand")


def _varied_title(title: str, neighbours: Sequence[str], random: Random) -> str:
    """With new model numbers, so that the vocabulary grows, and a word from a similar product."""
    words = _DIGITS.sub(lambda old: _digits(len(old[0]), random), title).split()
    if len(words) > 3:
        del words[random.randrange(1, len(words))]
    words.insert(random.randint(1, len(words)), random.choice(neighbours)[:12])
    return " ".join(words)


def _digits(length: int, random: Random) -> str:
    return str(random.randrange(10 ** (length - 1), 10**length))


def varied_price(price: object, random: Random) -> str:
    def scaled(amount: re.Match[str]) -> str:
        return f"{float(amount[0].replace(',', '')) * random.uniform(0.7, 1.4):.2f}"

    return _AMOUNT.sub(scaled, str(price), count=1)


@click.command(help=__doc__)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("catalogues", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--size", type=click.IntRange(1), default=1_000_000, show_default=True)
@click.option("--currency", default="CNY", show_default=True, help="Of the prices that it adds.")
def main(output: Path, catalogues: Sequence[Path], size: int, currency: str) -> None:
    with output.open("wb") as file:
        for row, number in zip(islice(rows(catalogues, currency), size), count(1)):
            file.write(msgspec.json.encode(row | {"sku": f"SKU{number:08}"}) + b"\n")


if __name__ == "__main__":
    main()
