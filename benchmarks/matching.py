"""How the time to store and match grows with the catalogue, on made-up shops with known twins.

python -m benchmarks.matching [SIZE ...]
"""

import random
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click

from catalog.database import in_chunks
from catalog.home import Home
from catalog.products import cards, product_ids
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import recompose_if_outdated, store_rows

SHOPS = 4
BATCH = 2000
SHARE_WITH_A_TWIN = 0.25

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_THINGS = ["Drill", "Kettle", "Camera", "Speaker", "Monitor", "Router", "Blender", "Lamp", "Oven"]
_QUALITIES = ["Compact", "Digital", "Portable", "Smart", "Quiet", "Classic", "Rugged", "Slim"]
_COLOURS = ["Black", "White", "Silver", "Red"]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    precision: float
    recall: float


def shops_of(number: int) -> list[int]:
    chance = random.Random(f"shops {number}")
    return chance.sample(range(SHOPS), 2 if chance.random() < SHARE_WITH_A_TWIN else 1)


def row_of(number: int, shop: int) -> Row:
    """Products come in series of ten, with neighbouring codes and the same words."""
    series = random.Random(number // 10)
    brand = "".join(random.Random(int(series.paretovariate(0.25))).choices(_SYLLABLES, k=3)).title()
    line = "".join(series.choices(_SYLLABLES, k=3)).title()
    letters = "".join(series.choices("ABCDEFGHKLMNPRSTVWXZ", k=4))
    code = series.randrange(10, 999) * 10 + number % 10
    thing, quality = series.choice(_THINGS), series.choice(_QUALITIES)
    colour = _COLOURS[number % len(_COLOURS)]
    names = (
        f"{brand} {line} {letters}-{code} {quality} {thing}, {colour}",
        f"{brand} {colour} {quality} {thing} - {letters}{code}",
        f"{brand.upper()} {line} {thing} {letters}{code}{colour[0]} ({colour})",
        f"{brand} {letters}{code} {line} {quality} {thing} 正品 包邮",
    )
    return Row(name=names[shop], sku=str(number))


def run(size: int, *, sources: int) -> Run:
    """With one source the same rows are stored and nothing is matched."""
    numbers = range(round(size / (1 + SHARE_WITH_A_TWIN)))
    listings = [tuple(shops_of(number)) for number in numbers]
    seconds = cpu_seconds = 0.0
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
        for shop in range(SHOPS):
            rows: Iterator[Row] = (row_of(n, shop) for n in numbers if shop in listings[n])
            while batch := list(islice(rows, BATCH)):
                for row in batch:
                    row.sku = f"{row.sku} {shop}"
                seconds -= time.perf_counter()
                cpu_seconds -= time.process_time()
                with home.database.writing() as connection:
                    site = source_named(connection, f"shop{shop % sources}")
                    store_rows(home, connection, site.id, batch)
                recompose_if_outdated(home)
                seconds += time.perf_counter()
                cpu_seconds += time.process_time()
        joined, right = _joined_pairs(home)
    twins = sum(len(shops) > 1 for shops in listings)
    return Run(seconds, cpu_seconds, right / max(joined, 1), right / max(twins, 1))


def _joined_pairs(home: Home) -> tuple[int, int]:
    joined = right = 0
    with home.database.reading() as connection:
        for ids in in_chunks(product_ids(connection)):
            for card in cards(connection, ids):
                numbers = {str(offer.sku).split()[0] for offer in card.offers}
                joined += len(card.offers) - 1
                right += len(card.offers) - len(numbers)
    return joined, right


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(min=10))
def main(sizes: tuple[int, ...]) -> None:
    """Stores and matches each number of offers (by default 100,000 and 1,000,000)."""
    sizes = sizes or (100_000, 1_000_000)
    alone = run(sizes[0], sources=1)
    click.echo(
        f"{sizes[0]:,} offers, one source: {alone.seconds:.1f} s, {alone.cpu_seconds:.1f} s of CPU"
    )
    first = None
    for size in sizes:
        result = run(size, sources=SHOPS)
        first = first or result
        click.echo(
            f"{size:,} offers, {SHOPS} sources: {result.seconds:.1f} s,"
            f" {result.cpu_seconds:.1f} s of CPU; {size / sizes[0]:.0f}x the offers in"
            f" {result.seconds / first.seconds:.1f}x the time"
            f" and {result.cpu_seconds / first.cpu_seconds:.1f}x the CPU;"
            f" precision {result.precision:.3f}, recall {result.recall:.3f}"
        )


if __name__ == "__main__":
    main()
