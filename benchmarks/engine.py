"""Search in process, against tantivy and stock Whoosh: top ten, an exact count, and two facets.

Each query goes through the real searcher once, and the plans that it makes are then timed on every
engine, in CPU time. Each engine starts from the plan. The ratio in brackets leaves out the time
that the peer takes to build its query objects, while ours still includes that work.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple, cast

import click
import msgspec
import numpy as np

from benchmarks.engine_peers import StockWhoosh, Tantivy, documents, is_textual
from benchmarks.stage import Stage
from benchmarks.workload import FACETS, Workload
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import product_ids
from indexer.bulk import analysed
from indexer.engine import Engine, View
from indexer.engines import open_engine
from indexer.plan import Matches, Plan
from indexer.results import Request
from indexer.searcher import Searcher

_MOST_QUERIES = 300  # of each class
_CHECKED_COUNTS = 20
_ROUNDS = 3
_SECONDS_FOR_ROUNDS = 5  # a slow engine gets only one


class Case(NamedTuple):
    request: Request
    plans: list[Plan]  # the counted one first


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


def record(home: Home, queries: Sequence[str]) -> list[Case]:
    """The queries that the peers can run too."""
    recorder = _Recorder(open_engine(home).view())
    searcher = Searcher(home, cast(Engine, recorder))
    cases = []
    for text in queries:
        recorder.plans = []
        request = Request(query=text, facets=FACETS)
        try:
            searcher.search(request)
        except UserError:
            continue
        if recorder.plans and all(is_textual(p.match) and not p.sort for p in recorder.plans):
            cases.append(Case(request, recorder.plans))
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


def compare(view: View, title: str, plans: list[Plan], peers: list[Any]) -> None:
    if not plans:
        return
    own = mean(milliseconds([partial(view.run, plan) for plan in plans]))
    line = f"  {title:<30}{len(plans):>5} plans  ours {own:.3f} ms"
    for peer in peers:
        building = mean(milliseconds([partial(peer.prepare, plan) for plan in plans]))
        running = mean(milliseconds([peer.prepare(plan) for plan in plans]))
        both = building + running
        line += f"  {peer.name} {both:.3f} ms: {both / own:.1f}x ({running / own:.1f}x)"
    click.echo(line)


def report(stage: Stage, title: str, queries: Sequence[str], peers: list[Any]) -> None:
    view, cases = stage.engine.view(), record(stage.home, queries)
    click.echo(f"\nIn process, {title}: the peers can run {len(cases)} of {len(queries)} queries")
    if not cases:
        return
    for case in cases[:_CHECKED_COUNTS]:
        plan = msgspec.structs.replace(case.plans[0], fold=False, count=True)
        if any(peer.prepare(plan)() != view.run(plan).total for peer in peers):
            raise click.ClickException(f"The engines count {case.request.query!r} differently.")
    plans = [plan for case in cases for plan in case.plans]
    compare(view, "Counted, with facets", [p for p in plans if p.count and p.limit], peers)
    compare(view, "Partial matches", [plan for plan in plans if not plan.count], peers)
    whole = milliseconds([partial(stage.searcher.search, case.request) for case in cases])
    reading = milliseconds([partial(stage.searcher.understand, c.request.query) for c in cases])
    click.echo(f"  The whole searcher: mean {mean(whole):.3f} ms")
    click.echo(f"  Understanding a query: median {median(reading):.3f} ms")


def measure(stage: Stage, workload: Workload, with_whoosh: bool) -> None:
    with stage.home.database.reading() as connection:
        ids = np.array(product_ids(connection))
    with tempfile.TemporaryDirectory(dir=stage.folder) as scratch:
        peers = [
            kind(Path(tempfile.mkdtemp(dir=scratch)), documents(analysed(stage.home, ids)))
            for kind in ([Tantivy, StockWhoosh] if with_whoosh else [Tantivy])
        ]
        for title, queries in workload.classes().items():
            report(stage, title, queries[:_MOST_QUERIES], peers)
