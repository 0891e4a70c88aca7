"""specseek beside OpenSearch, Meilisearch, tantivy and stock Whoosh, on one catalogue.

    python -m benchmarks.compare CATALOGUE QUERIES... [--keep FOLDER] [--rows search,suggest]

The servers run one at a time, on loopback, with result caches off. Each is warmed with one half of
the queries and timed on the other. `benchmarks.http_peers` states each peer's set-up. A ratio above
1 means that specseek is ahead. It needs Linux, wrk, and the peers from conda-forge.

\b
Rows:
  search   common, one-word and long rare queries, and the memory that serving them takes
  price    the same with a price filter and a price sort
  suggest  /api/suggest against Meilisearch's prefix search
  reindex  from stored rows to searchable, against the peers from raw text
  updates  search after a tenth of the products, or 100,000, have changed price
  engine   in process, against tantivy, and the cost of understanding a query
  whoosh   adds stock Whoosh to that; it takes minutes to load
"""

import os
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from typing import Any

import click

from benchmarks import engine
from benchmarks.http_peers import (
    Contestant,
    MeilisearchPeer,
    OpenSearchPeer,
    Ours,
    Peer,
    write_documents,
)
from benchmarks.load import Call, Rate, ask, drive, find_wrk
from benchmarks.product import Memory, memory_of, serving
from benchmarks.stage import FILE, FOLDER, Stage, staged
from benchmarks.workload import HALVES, Half, Workload

ROWS = ("search", "price", "suggest", "reindex", "updates", "engine", "whoosh")
PEERS = ("opensearch", "meilisearch")

_OVER_HTTP = {"search", "price", "suggest", "updates"}
_MOST_UPDATES = 100_000
_CHECKED_ANSWERS = 50
_WARMING_CALLS = 3000  # of each task
_SUGGEST = "suggest"


@dataclass
class Contest:
    stage: Stage
    rows: set[str]
    seconds: int
    warm_seconds: int
    clients: int
    warming: Workload
    timed: Workload
    # By task, and then by contestant.
    rates: dict[str, dict[str, Rate]] = field(default_factory=lambda: defaultdict(dict))
    memory: dict[str, Memory] = field(default_factory=dict)
    load_seconds: dict[str, float] = field(default_factory=dict)

    def _tasks(self, who: Contestant, workload: Workload, rows: set[str]) -> dict[str, list[Call]]:
        tasks = {}
        for row, suffix in (("search", ""), ("price", ", by price")):
            for title, queries in workload.classes().items():
                if row in rows:
                    by_price = bool(suffix)
                    tasks[title + suffix] = [
                        who.search(query, workload.needs_filling(title, query, by_price), by_price)
                        for query in queries
                    ]
        if "suggest" in rows:
            tasks[_SUGGEST] = list(filter(None, map(who.suggest, workload.prefixes)))
        return {title: calls for title, calls in tasks.items() if calls}

    def _time(self, who: Contestant, name: str, rows: set[str], warm_seconds: int) -> None:
        port = who.service.port
        tasks = self._tasks(who, self.warming, rows).values()
        if warming := [calls[at % len(calls)] for at in range(_WARMING_CALLS) for calls in tasks]:
            for call in warming[:_CHECKED_ANSWERS]:  # waits out a slow start, and shows any error
                ask(port, call)
            drive(port, warming, warm_seconds, self.clients)
        for title, calls in self._tasks(who, self.timed, rows).items():
            self.rates[title][name] = rate = drive(port, calls, self.seconds, self.clients)
            line = f"  {name}, {title}: {rate.per_second:,.0f}/s, median {rate.median_ms:.1f} ms"
            if title != _SUGGEST:
                found = [who.found(ask(port, call)) for call in calls[:_CHECKED_ANSWERS]]
                totals, rows_sent = zip(*found, strict=True)
                line += f"; median total {median(totals):,.0f}, mean rows {mean(rows_sent):.1f}"
            click.echo(line, err=True)
        if process := who.service.process():
            self.memory[name] = memory_of(process)

    def run_ours(self) -> None:
        stage = self.stage
        ours = Ours(stage.folder / "specseek", stage.home.path)
        with serving(ours.service):
            rows = self.rows | ({"search"} if "updates" in self.rows else set())
            # It has no compiler to warm, only pages to map and dictionaries to load.
            briefly = max(self.warm_seconds // 4, 1)
            self._time(ours, ours.name, rows, briefly)
            if "updates" in self.rows:
                count = min(stage.size // 10, _MOST_UPDATES)
                stage.change_prices(count)
                with stage.engine.writer_lock():  # or the server would merge the segments
                    segments = len(stage.engine.view().leaves)
                    name = f"specseek after {count:,} updates, in {segments} segments"
                    self._time(ours, name, rows - {"suggest"}, briefly)

    def run_peer(self, peer: Peer, reload: bool) -> None:
        """A peer that an earlier run loaded keeps its data, and the time that it took then."""
        stage, record = self.stage, peer.service.folder / "load-seconds"
        with serving(peer.service):
            if reload or not record.exists() or peer.count() != stage.size:
                record.unlink(missing_ok=True)
                documents = stage.folder / "documents.jsonl"
                write_documents(
                    stage.home, next(iter(stage.searcher.currencies()), None), documents
                )
                started = time.perf_counter()
                peer.load(documents)
                seconds = time.perf_counter() - started
                click.echo(f"  {peer.name} loaded in {seconds:.1f} s", err=True)
                documents.unlink()
                peer.settle()
                if peer.count() != stage.size:
                    raise click.ClickException(f"{peer.name} holds {peer.count():,} products.")
                record.write_text(str(seconds))
                self.load_seconds[peer.name] = seconds
            else:
                self.load_seconds[f"{peer.name} (an earlier run)"] = float(record.read_text())
            has_compiler = isinstance(peer, OpenSearchPeer)
            warm_seconds = self.warm_seconds if has_compiler else max(self.warm_seconds // 4, 1)
            self._time(peer, peer.name, self.rows, warm_seconds)

    def report(self) -> None:
        for title, rates in self.rates.items():
            click.echo(f"\n{title.capitalize()}, {self.clients} clients")
            ours = rates.get(Ours.name)
            for name, rate in rates.items():
                line = f"  {name:<50}{rate.per_second:>8,.0f}/s  p99 {rate.p99_ms:>7.1f} ms"
                if ours and ours.per_second and rate.per_second and name != Ours.name:
                    if name.startswith(Ours.name):
                        line += f"  {rate.per_second / ours.per_second:.0%} of fresh"
                    else:
                        line += f"  {ours.per_second / rate.per_second:.2f}x"
                        line += f", p99 {rate.p99_ms / ours.p99_ms:.2f}x"
                click.echo(line + (f"  {rate.failures} FAILED" if rate.failures else ""))
        if self.rates:
            click.echo("\nMemory while serving, all processes, shared pages counted once")
            for name, memory in self.memory.items():
                click.echo(f"  {name:<50}{_described(memory)}")


def _described(memory: Memory) -> str:
    return f"{memory.total:>8,.0f} MB, of which {memory.anonymous:,.0f} MB is not mapped files"


def _some_of(names: tuple[str, ...]) -> Any:
    def read(_context: object, _option: object, text: str) -> set[str]:
        chosen = set(filter(None, text.split(",")))
        if not chosen.issubset(names):
            raise click.BadParameter(f"choose from {','.join(names)}")
        return chosen

    return read


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("catalogue", type=FILE)
@click.argument("queries", nargs=-1, required=True, type=FILE)
@click.option("--keep", type=FOLDER, help="Keep the loaded data here, and use it again.")
@click.option("--rows", default=",".join(ROWS[:-1]), callback=_some_of(ROWS))
@click.option("--peers", default=",".join(PEERS), callback=_some_of(PEERS))
@click.option("--peers-in", type=FOLDER, envvar="OPENSEARCH_PREFIX", help="Their conda prefix.")
@click.option("--reload", is_flag=True, help="Load the peers again, though their data was kept.")
@click.option("--half", type=click.Choice(HALVES), default="reporting", help="The half to time.")
@click.option("--count", default=12_000, help="How many queries to sample from it.")
@click.option("--seconds", default=10, help="Of load, for each figure.")
@click.option("--warm", default=60, help="Seconds for OpenSearch. The others get a quarter.")
@click.option("--clients", default=8)
@click.option("--heap", default="3g", help="OpenSearch's.")
def main(
    catalogue: Path,
    queries: tuple[Path, ...],
    keep: Path | None,
    rows: set[str],
    peers: set[str],
    peers_in: Path | None,
    reload: bool,
    half: Half,
    count: int,
    seconds: int,
    warm: int,
    clients: int,
    heap: str,
) -> None:
    if rows & _OVER_HTTP:
        find_wrk()
    if peers_in:
        os.environ["OPENSEARCH_PREFIX"] = str(peers_in)
    with staged(catalogue, queries, keep) as stage:
        rivals: list[Peer] = []
        if "opensearch" in peers and rows & {"search", "price", "reindex"}:
            rivals.append(OpenSearchPeer(stage.folder / "opensearch", heap))
        if "meilisearch" in peers and rows & {"search", "price", "reindex", "suggest"}:
            rivals.append(MeilisearchPeer(stage.folder / "meilisearch", peers_in))
        rebuilt = stage.reindex() if "reindex" in rows else None
        stage.freshen()
        click.echo(f"{stage.size:,} products, {os.cpu_count()} cores, the {half} half")
        [other] = set(HALVES) - {half}
        warming, timed = stage.workload(other, count // 3), stage.workload(half, count)
        click.echo(
            f"Of {len(timed.prefixes):,} queries, {len(timed.common):,} are common,"
            f" {len(timed.words):,} end in a common word, and {len(timed.rare):,} are long and rare"
        )
        if rows & {"engine", "whoosh"}:
            engine.measure(stage, timed, "whoosh" in rows)
        contest = Contest(stage, rows, seconds, warm, clients, warming, timed)
        try:
            if rows & _OVER_HTTP:
                contest.run_ours()
            for peer in rivals:
                contest.run_peer(peer, reload)
        finally:  # what was measured is worth having, though a peer fails or is interrupted
            contest.report()
            if rebuilt:
                click.echo(f"\nIndexing\n  {Ours.name:<50}{rebuilt.seconds:>8.1f} s")
                for name, taken in contest.load_seconds.items():
                    click.echo(f"  {name:<50}{taken:>8.1f} s  {taken / rebuilt.seconds:.2f}x")
                click.echo(f"  {'specseek at its peak':<50}{_described(rebuilt.peak)}")


if __name__ == "__main__":
    main()
