"""Times every kind of page, query and command on one catalogue, to find the slowest.

    python -m benchmarks.wide CATALOGUE QUERIES... [--keep FOLDER]

Requests go one at a time to a new server with its cache off. The first of each kind is shown apart,
since it may load a dictionary. Import is timed if the folder is new. Run it at several sizes.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import median

import click
from pypinyin import lazy_pinyin

from benchmarks.load import Call, fetch
from benchmarks.product import Run, Specseek, get, run_command, serving
from benchmarks.stage import FILE, FOLDER, Stage, staged
from benchmarks.workload import HALVES, Half, Workload
from catalog import credentials
from catalog.products import cards, product_ids
from catalog.text import atoms
from indexer.results import MOST_RESULTS
from webapp.admin.console import COOKIE

_SLOW_MS = 100
_QUERIES = 3000
_LAST_PAGE = MOST_RESULTS - 10


def visits(stage: Stage, workload: Workload, count: int) -> dict[str, list[Call]]:
    random = Random(0)

    def some(texts: Sequence[str]) -> list[str]:
        distinct = list(dict.fromkeys(texts))
        return random.sample(distinct, min(count, len(distinct)))

    def searches(texts: Sequence[str], path: str = "/api/search", **more: object) -> list[Call]:
        return [get(path, q=text, **more) for text in some(texts)]

    def repeated(path: str, **parameters: object) -> list[Call]:
        return [get(path, **parameters)] * 5

    with stage.home.database.reading() as connection:
        products = cards(connection, random.choices(product_ids(connection), k=10 * count))
    ids = [card.id for card in products]
    names = [atoms(card.name) for card in products]
    latin = [atom for name in names for atom in name if atom.isascii() and atom.isalpha()]
    long_words = [word for word in latin if len(word) > 5]
    chinese = [word for word in workload.words if not word.isascii()]
    shelves = [card.category.partition(" > ")[0] for card in products if card.category]
    # The commonest single characters and words are the worst that a query can be.
    every_atom = [atom for name in names for atom in name]
    broadest = sorted(set(every_atom), key=lambda atom: (-every_atom.count(atom), atom))[:count]
    return {
        "home page": repeated("/"),
        "results page, one word": searches(workload.words, "/search"),
        "results page, common": searches(workload.common, "/search"),
        "results page, long rare": searches(workload.rare, "/search"),
        "results page, broadest words": searches(broadest, "/search"),
        "results page, empty query": repeated("/search"),
        "results page, empty, by price": repeated("/search", sort="price_asc"),
        "results page, empty, newest": repeated("/search", sort="newest"),
        "results page, empty, price range": repeated("/search", price_min=100, price_max=1000),
        "results page, a top category": [get("/search", category=c) for c in some(shelves)],
        "browse page": repeated("/browse"),
        "product page": [get(f"/products/{id}") for id in ids[:count]],
        "compare": [get("/compare", id=",".join(map(str, ids[at::count][:4]))) for at in range(5)],
        "sitemap": repeated("/sitemap-1.xml"),
        "last page, empty query": repeated("/api/search", offset=_LAST_PAGE),
        "last page, broadest words": searches(broadest, offset=_LAST_PAGE),
        "last page, long rare": searches(workload.rare, offset=_LAST_PAGE),
        "typo": searches([word[:2] + word[3] + word[2] + word[4:] for word in long_words]),
        "pinyin": searches(["".join(lazy_pinyin(word)) for word in chinese]),
        "wildcard, s*": searches([f"{word[:1]}*" for word in latin]),
        "wildcard, *ung": searches([f"*{word[-3:]}" for word in long_words]),
        "phrase": searches(['"{}"'.format(" ".join(name[:4])) for name in names]),
        "suggest": searches(workload.prefixes, "/api/suggest"),
        "suggest, one character": searches([atom[0] for atom in broadest], "/api/suggest"),
    }


def admin_visits(stage: Stage) -> dict[str, list[Call]]:
    cookie = f"{COOKIE}={credentials.open_session(stage.home)}"
    paths = ("/admin/", "/admin/index", "/admin/reports", "/admin/matches")
    return {path: [Call(path, cookie=cookie)] * 5 for path in paths}


def show_requests(port: int, title: str, calls: Sequence[Call]) -> None:
    times = []
    for call in calls:
        started = time.perf_counter()
        try:
            fetch(port, call)
        except click.ClickException as error:
            click.echo(f"{title:<36}FAILED: {error.message[:200]}")
            return
        times.append((time.perf_counter() - started) * 1e3)
    if len(times) > 1:
        first, *rest = times
        line = f"{title:<36}{first:>9.1f}{median(rest):>9.1f}{max(rest):>9.1f}"
        click.echo(line + ("  SLOW" if max(times) > _SLOW_MS else ""))


def show_command(title: str, run: Run, products: int = 0) -> None:
    line = f"{title:<36}{run.seconds:>9.2f} s"
    if products:
        line += f"{products / run.seconds:>10,.0f} products/s{run.peak.anonymous:>8,.0f} MB"
    click.echo(line)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("catalogue", type=FILE)
@click.argument("queries", nargs=-1, required=True, type=FILE)
@click.option("--keep", type=FOLDER, help="Keep the loaded data here, and use it again.")
@click.option("--half", type=click.Choice(HALVES), default="reporting", help="Of the queries.")
@click.option("--count", default=30, type=click.IntRange(5), help="Requests of each kind.")
@click.option("--export/--no-export", default=True, help="It is the longest step.")
def main(
    catalogue: Path,
    queries: tuple[Path, ...],
    keep: Path | None,
    half: Half,
    count: int,
    export: bool,
) -> None:
    with staged(catalogue, queries, keep) as stage:
        stage.freshen()
        kinds = visits(stage, stage.workload(half, _QUERIES), count) | admin_visits(stage)
        click.echo(f"{f'{stage.size:,} products, ms':<36}{'first':>9}{'median':>9}{'worst':>9}")
        server = Specseek(folder=stage.folder / "specseek", home=stage.home.path)
        with serving(server):
            for title, calls in kinds.items():
                show_requests(server.port, title, calls)
        for arguments in (["--help"], ["status"], ["search", "phone"], ["search", "手机壳"]):
            show_command(" ".join(arguments), run_command(stage.home.path, *arguments))
        if stage.imported:
            show_command("import", stage.imported, stage.size)
        if export:
            show_command("export", run_command(stage.home.path, "export"), stage.size)


if __name__ == "__main__":
    main()
