"""Search in process, against tantivy and stock Whoosh: top ten, an exact count, and two facets.

    python -m benchmarks.engine CATALOGUE QUERIES

Each query goes through the real searcher once, and the plans that it makes are then timed on every
engine, in CPU time. Each engine starts from the plan. The ratio in brackets leaves out the time
that the peer takes to build its query objects, while ours still includes that work.
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any, NamedTuple, cast

import click
import msgspec
import numpy as np

from benchmarks.engine_peers import FACETS, StockWhoosh, Tantivy, documents, is_textual
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import product_ids
from indexer.bulk import analysed
from indexer.engine import Engine, View
from indexer.engines import open_engine
from indexer.plan import Matches, Plan
from indexer.results import Request
from indexer.searcher import Searcher
from indexer.sync import sync

_ROUNDS = 3
_SECONDS_FOR_ROUNDS = 5  # a slow engine gets only one


class Case(NamedTuple):
    request: Request
    plans: list[Plan]  # the counted one first
    total: int


class _Recorder:
    """Stands for an engine and its view, and keeps the plans that it is given."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.plans: list[Plan] = []

    def view(self) -> "_Recorder":
        return self

    def run(self, plan: Plan) -> Matches:
        self.plans.append(plan)
        return self._view.run(plan)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._view, name)


def read_queries(path: Path, count: int) -> list[str]:
    data = path.read_bytes()
    lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
    queries = [line for line in lines if line.strip()]
    return Random(0).sample(queries, min(count, len(queries)))


def record(home: Home, queries: Sequence[str]) -> list[Case]:
    """The queries that the peers can run too."""
    recorder = _Recorder(open_engine(home).view())
    searcher = Searcher(home, cast(Engine, recorder))
    cases = []
    for text in queries:
        recorder.plans = []
        request = Request(query=text, facets=FACETS)
        try:
            total = searcher.search(request).total
        except UserError:
            continue
        if recorder.plans and all(is_textual(p.match) and not p.sort for p in recorder.plans):
            cases.append(Case(request, recorder.plans, total))
    return cases


def milliseconds(calls: Sequence[Callable[[], object]]) -> list[float]:
    """Each call's time in the quickest round."""
    rounds: list[list[float]] = []
    while len(rounds) < _ROUNDS and sum(map(sum, rounds)) < _SECONDS_FOR_ROUNDS * 1e3:
        times = []
        for call in calls:
            start = time.thread_time()
            call()
            times.append((time.thread_time() - start) * 1e3)
        rounds.append(times)
    return min(rounds, key=sum)


def compare(home: Home, title: str, plans: list[Plan], peers: list[Any]) -> dict[str, float]:
    """Prints one line, and returns each peer's total time."""

    if not plans:
        return {}
    view = open_engine(home).view()
    own = mean(milliseconds([partial(view.run, plan) for plan in plans]))
    line, totals = f"{title:<30}{len(plans):>6} plans  ours {own:.3f} ms", {}
    for peer in peers:
        building = mean(milliseconds([partial(peer.prepare, plan) for plan in plans]))
        running = mean(milliseconds([peer.prepare(plan) for plan in plans]))
        both = building + running
        totals[peer.name] = both * len(plans)
        line += f"  {peer.name} {both:.3f} ms: {both / own:.1f}x ({running / own:.1f}x)"
    click.echo(line)
    return totals


def report(home: Home, cases: list[Case], peers: list[Any]) -> None:
    view = open_engine(home).view()
    for case in cases[:50]:
        plan = msgspec.structs.replace(case.plans[0], fold=False, count=True)
        if any(peer.prepare(plan)() != view.run(plan).total for peer in peers):
            raise click.ClickException(f"The engines count {case.request.query!r} differently.")

    plans = [plan for case in cases for plan in case.plans]
    counted = [plan for plan in plans if plan.count and plan.limit]
    spent = [
        compare(home, "Engine, counted with facets", counted, peers),
        compare(home, "Engine, partial matches", [plan for plan in plans if not plan.count], peers),
    ]
    full = [case.plans[0] for case in cases if case.total >= case.request.limit]
    compare(home, "Engine, counted, a full page", full, peers)
    unfolded = [msgspec.structs.replace(plan, fold=False) for plan in full]
    compare(home, "Engine, the same, not folded", unfolded, peers)

    searcher = Searcher(home, open_engine(home))
    whole = milliseconds([partial(searcher.search, case.request) for case in cases])
    line = f"{'Whole searcher':<30}{len(cases):>6} queries  {mean(whole):.3f} ms"
    for peer in peers:
        ratio = sum(totals.get(peer.name, 0) for totals in spent) / sum(whole)
        line += f"  {ratio:.1f}x {peer.name} on the plans alone"
    click.echo(line)
    reading = milliseconds([partial(searcher.understand, c.request.query) for c in cases])
    click.echo(f"Understanding a query: median {median(reading):.3f} ms")


@click.command(help=__doc__)
@click.argument("catalogue", type=click.Path(exists=True, path_type=Path))
@click.argument("queries", type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=1000, show_default=True, help="How many queries to sample.")
@click.option("--home", "kept", type=click.Path(path_type=Path), help="A data folder to reuse.")
@click.option("--whoosh/--no-whoosh", default=True, help="Stock Whoosh takes minutes to load.")
def main(catalogue: Path, queries: Path, count: int, kept: Path | None, whoosh: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch, Home(kept or Path(scratch, "home")) as home:
        if not open_engine(home).view().size:
            command = [sys.executable, "-m", "specseek", "import", str(catalogue), "--source", "a"]
            subprocess.run(command, check=True, env=os.environ | {"SPECSEEK_HOME": str(home.path)})
        sync(home, open_engine(home))
        with home.database.reading() as connection:
            ids = np.array(product_ids(connection))
        products = list(documents(analysed(home, ids)))
        kinds = [Tantivy, StockWhoosh] if whoosh else [Tantivy]
        peers = [kind(Path(tempfile.mkdtemp(dir=scratch)), products) for kind in kinds]
        del products
        sample = read_queries(queries, count)
        cases = record(home, sample)
        click.echo(
            f"{len(ids):,} products; the peers can run {len(cases)} of {len(sample)} queries"
        )
        report(home, cases, peers)


if __name__ == "__main__":
    main()
