"""How well two shops are matched, also when only a small part of them overlaps.

python -m benchmarks.matching_quality A.jsonl B.jsonl PAIRS.jsonl
"""

import gzip
import json
import random
import tempfile
from pathlib import Path
from typing import Any

import click

from catalog.home import Home
from catalog.loose_rows import Conventions, row_from
from catalog.products import cards, product_ids
from catalog.sites import source_named
from catalog.store import recompose_if_outdated, store_rows

SHARES_KEPT = (1.0, 0.2, 0.1, 0.05)
SOURCES = ("a", "b")

Pair = tuple[str, str]  # a SKU of each shop
Shops = dict[str, list[dict[str, Any]]]


def read_lines(path: Path) -> list[dict[str, Any]]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def thinned(shops: Shops, truth: set[Pair], share: float, seed: int) -> tuple[Shops, set[Pair]]:
    """Most pairs lose one side, which leaves the other among near misses and without its twin."""
    chance = random.Random(seed)
    broken = (pair for pair in sorted(truth) if chance.random() > share)
    dropped = {chance.choice(list(zip(SOURCES, pair, strict=True))) for pair in broken}
    kept = {
        source: [row for row in rows if (source, row["sku"]) not in dropped]
        for source, rows in shops.items()
    }
    return kept, {pair for pair in truth if dropped.isdisjoint(zip(SOURCES, pair, strict=True))}


def joined_pairs(shops: Shops) -> set[Pair]:
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
        for source, records in shops.items():
            rows = [row_from(record, Conventions(), lambda _: None) for record in records]
            with home.database.writing() as connection:
                store_rows(home, connection, source_named(connection, source).id, rows)
        recompose_if_outdated(home)
        with home.database.reading() as connection:
            found = cards(connection, product_ids(connection))
    skus = ({offer.source: str(offer.sku) for offer in card.offers} for card in found)
    return {(each["a"], each["b"]) for each in skus if len(each) > 1}


@click.command()
@click.argument("files", nargs=3, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--draws", default=8, help="Random subsets for each share.")
def main(files: tuple[Path, Path, Path], draws: int) -> None:
    """FILES are two shops in the import format, and their true pairs as {"a": SKU, "b": SKU}."""
    a, b, pairs = map(read_lines, files)
    truth = {(pair["a"], pair["b"]) for pair in pairs}
    for share in SHARES_KEPT:
        right = joined = wanted = 0
        for seed in range(draws if share < 1 else 1):
            shops, twins = thinned({"a": a, "b": b}, truth, share, seed)
            found = joined_pairs(shops)
            right += len(found & twins)
            joined += len(found)
            wanted += len(twins)
        click.echo(
            f"{share:4.0%} of the pairs kept: precision {right / max(joined, 1):.3f},"
            f" recall {right / max(wanted, 1):.3f}, F1 {2 * right / max(joined + wanted, 1):.3f}"
        )


if __name__ == "__main__":
    main()
