"""specseek beside OpenSearch, Meilisearch, tantivy and stock Whoosh, on one catalogue.

    python -m benchmarks.compare CATALOGUE QUERIES... [--keep FOLDER] [--rows search,suggest]

The servers run on loopback with result caches off, and take turns under load. Each is warmed with
one half of the queries and timed on the other. `benchmarks.http_peers` states each peer's set-up.
A ratio above 1 means that specseek is ahead. It needs Linux, wrk, and the peers from conda-forge.

\b
Rows:
  search   common, one-word and long rare queries, and the memory that serving them takes
  price    the same with a price filter and a price sort
  plain    adds specseek with `correct=0`, since OpenSearch corrects nothing
  suggest  /api/suggest against Meilisearch's prefix search
  reindex  from stored rows to searchable, against the peers from raw text
  updates  search after a tenth of the products, or 100,000, have changed price
  engine   in process, against tantivy, and the cost of understanding a query
  whoosh   adds stock Whoosh to that; it takes minutes to load
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from benchmarks import engine
from benchmarks.contest import Contest
from benchmarks.http_peers import (
    Contestant,
    MeilisearchPeer,
    OpenSearchPeer,
    Ours,
    Peer,
    write_documents,
)
from benchmarks.load import find_wrk
from benchmarks.product import Memory, Specseek, memory_of, serving
from benchmarks.stage import FILE, FOLDER, Stage, staged
from benchmarks.workload import HALVES, Half

ROWS = ("search", "price", "plain", "suggest", "reindex", "updates", "engine", "whoosh")
PEERS = ("opensearch", "meilisearch")

_OVER_HTTP = {"search", "price", "suggest"}
_MOST_UPDATES = 100_000


def _load(peer: Peer, stage: Stage, reload: bool) -> tuple[str, float]:
    """A peer that an earlier run loaded keeps its data, and the time that it took then."""
    record = peer.service.folder / "load-seconds"
    if not reload and record.exists() and peer.count() == stage.size:
        return f"{peer.name} (an earlier run)", float(record.read_text())
    record.unlink(missing_ok=True)
    documents = stage.folder / "documents.jsonl"
    write_documents(stage.home, next(iter(stage.searcher.currencies()), None), documents)
    started = time.perf_counter()
    peer.load(documents)
    seconds = time.perf_counter() - started
    click.echo(f"  {peer.name} loaded in {seconds:.1f} s", err=True)
    documents.unlink()
    peer.settle()
    if peer.count() != stage.size:
        raise click.ClickException(f"{peer.name} holds {peer.count():,} products.")
    record.write_text(str(seconds))
    return peer.name, seconds


@contextmanager
def _updated(stage: Stage) -> Iterator[Ours]:
    """A second server, on a copy whose prices have changed."""
    count = min(stage.size // 10, _MOST_UPDATES)
    with stage.copied() as copy:
        copy.change_prices(count)
        service = Specseek(folder=copy.folder / "specseek", home=copy.home.path)
        with serving(service), copy.engine.writer_lock():  # or it would merge the segments
            segments = len(copy.engine.view().leaves)
            yield Ours(service, f" after {count:,} updates, in {segments} segments")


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
@click.option("--rounds", default=5, help="Each figure is the median of so many turns.")
@click.option("--seconds", default=2, help="Of load, in each turn.")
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
    rounds: int,
    seconds: int,
    warm: int,
    clients: int,
    heap: str,
) -> None:
    if rows & {"plain", "updates"}:
        rows.add("search")
    if rows & _OVER_HTTP:
        find_wrk()
    if peers_in:
        os.environ["OPENSEARCH_PREFIX"] = str(peers_in)
    with staged(catalogue, queries, keep) as stage, ExitStack() as servers:
        rivals: list[Peer] = []
        if "opensearch" in peers and rows & {"search", "price", "reindex"}:
            rivals.append(OpenSearchPeer(stage.folder / "opensearch", heap))
        if "meilisearch" in peers and rows & {"search", "price", "reindex", "suggest"}:
            rivals.append(MeilisearchPeer(stage.folder / "meilisearch", peers_in))
        stage.freshen()
        click.echo(f"{stage.size:,} products, {os.cpu_count()} cores, the {half} half")
        if rebuilt := stage.reindex() if "reindex" in rows else None:
            click.echo(f"\nIndexing\n  {Ours.NAME:<50}{rebuilt.seconds:>8.1f} s")
            click.echo(f"  {'specseek at its peak':<50}{_described(rebuilt.peak)}")
        for peer in rivals:
            servers.enter_context(serving(peer.service))
            name, taken = _load(peer, stage, reload)
            if rebuilt:
                click.echo(f"  {name:<50}{taken:>8.1f} s  {taken / rebuilt.seconds:.2f}x")
        [other] = set(HALVES) - {half}
        warming, timed = stage.workload(other, count // 3), stage.workload(half, count)
        click.echo(
            f"\nOf {len(timed.prefixes):,} queries, {len(timed.common):,} are common,"
            f" {len(timed.words):,} end in a common word, and {len(timed.rare):,} are long and rare"
        )
        if rows & {"engine", "whoosh"}:
            engine.measure(stage, timed, "whoosh" in rows)
        if not rows & _OVER_HTTP:
            return
        ours = Ours(Specseek(folder=stage.folder / "specseek", home=stage.home.path))
        contest = Contest(rows, rounds, seconds, clients)
        with ExitStack() as extras:
            contestants: list[Contestant] = [ours, *rivals]
            if "updates" in rows:
                contestants.append(extras.enter_context(_updated(stage)))
            servers.enter_context(serving(ours.service))  # after the copy, since it writes
            for who in reversed(contestants):  # only OpenSearch has a compiler to warm
                is_slow = isinstance(who, OpenSearchPeer)
                contest.warm(who, warming, warm if is_slow else max(warm // 4, 1))
            if "plain" in rows:
                contestants.append(Ours(ours.service, " with correct=0", correct=0))
            extras.callback(contest.report)  # what was measured is worth having, come what may
            contest.run(contestants, timed)
        click.echo("\nMemory while serving, all processes, shared pages counted once")
        for each in (ours, *rivals):
            if process := each.service.process():
                click.echo(f"  {each.name:<50}{_described(memory_of(process))}")


if __name__ == "__main__":
    main()
