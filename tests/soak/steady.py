"""Mixed load for a while: the server's memory and open files must stay flat.

python -m tests.soak.steady [--seconds N]
"""

import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import click
import psutil

from catalog import jobs
from tests.soak.stage import DESKS, Repeater, Stage, staged

# Growth from the second quarter of the run to the last. The first fills caches and pools.
MOST_MEMORY_GROWTH = 0.10
MOST_NEW_FILES = 10
WORDS = ["oak", "desk", "dsek", "brass", "lamp", "alder", "under 150", "-birch", "la*", "书桌"]


class Usage(NamedTuple):
    megabytes: float
    files: float


def usage(stage: Stage) -> Usage:
    """Of the processes that last. Each crawl is a process of its own, which ends."""
    megabytes = files = 0.0
    for process in (psutil.Process(stage.server.process.pid), *stage.server.descendants()):
        with suppress(psutil.NoSuchProcess):
            if "crawler" not in process.cmdline():
                megabytes += process.memory_info().rss / 1e6
                files += process.num_fds()
    return Usage(megabytes, files)


def visit(stage: Stage, random: Random) -> None:
    # Numbers make most queries new, so that a cache without a bound would show.
    query = " ".join([*random.sample(WORDS, 2), f"d{random.randrange(DESKS * 1000)}"])
    hits = stage.search("desk", offset=random.randrange(DESKS - 10), fold=0)["hits"]
    stage.search(query, facets="brand,price", sort=random.choice(["relevance", "price_asc"]))
    stage.get(f"api/suggest?{urlencode({'q': query[: random.randint(1, len(query))]})}")
    stage.get(f"api/products/{random.choice(hits)['id']}")
    stage.get(f"search?{urlencode({'q': query})}")


def reindex(stage: Stage) -> None:
    with stage.home.database.writing() as connection:
        jobs.request(connection, "reindex")


@click.command(help=__doc__)
@click.option("--seconds", default=600, type=click.IntRange(8), show_default=True)
def main(seconds: int) -> None:
    random, samples = Random(1), []
    with (
        tempfile.TemporaryDirectory() as folder,
        staged(Path(folder), "--workers", 2) as stage,
        Repeater(lambda: visit(stage, random), 8) as visitors,
        Repeater(stage.crawl, pause=2) as crawls,
        Repeater(lambda: reindex(stage), pause=5) as rebuilds,
    ):
        for _ in range(40):
            time.sleep(seconds / 40)
            samples.append(usage(stage))
            for part in (visitors, crawls, rebuilds):
                part.has_done(0)
    quarters = [
        Usage(*map(median, zip(*samples[n : n + 10], strict=True))) for n in range(0, 40, 10)
    ]
    click.echo(
        f"{5 * visitors.rounds:,} requests, {crawls.rounds} crawls, {rebuilds.rounds} rebuilds"
    )
    for number, quarter in enumerate(quarters, 1):
        click.echo(f"quarter {number}: {quarter.megabytes:.0f} MB, {quarter.files:.0f} open files")
    early, late = quarters[1], quarters[3]
    if late.megabytes > (1 + MOST_MEMORY_GROWTH) * early.megabytes:
        raise click.ClickException("Memory grew.")
    if late.files > early.files + MOST_NEW_FILES:
        raise click.ClickException("The number of open files grew.")


if __name__ == "__main__":
    main()
