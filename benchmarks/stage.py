"""One catalogue made ready for timing, in a folder that later runs can use again."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from random import Random

import click
import msgspec

from benchmarks.corpus import read_lines, varied_price
from benchmarks.product import Run, import_rows, run_command
from benchmarks.workload import Half, Workload, divide, read_queries
from catalog.home import Home
from indexer.searcher import Searcher
from indexer.sync import sync
from indexer.whoosh_engine.engine import WhooshEngine

FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


class Stage:
    def __init__(self, folder: Path, home: Home, catalogue: Path, queries: Sequence[Path]) -> None:
        self.folder = folder
        self.home = home
        self.catalogue = catalogue
        self.query_files = queries
        self.engine = WhooshEngine(home.path / "index")
        self.imported: Run | None = None
        if not (home.path / "specseek.db").exists():
            self.imported = import_rows(home.path, catalogue)

    @property
    def size(self) -> int:
        return self.engine.view().size

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.home, self.engine)

    def reindex(self) -> Run:
        return run_command(self.home.path, "reindex")

    def freshen(self) -> None:
        """Or a server would merge the import's segments while it is timed."""
        sync(self.home, self.engine)
        leaves = self.engine.view().leaves
        if len(leaves) > 1 or any(leaf.live is not None for leaf in leaves):
            self.reindex()

    @contextmanager
    def copied(self) -> Iterator["Stage"]:
        """One to change, which is then thrown away."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            shutil.copytree(self.home.path, Path(scratch, "home"))
            with Home(Path(scratch, "home")) as home:
                yield Stage(Path(scratch), home, self.catalogue, self.query_files)

    def workload(self, half: Half, count: int) -> Workload:
        return divide(read_queries(self.query_files, half, count), self.searcher, self.home)

    def change_prices(self, count: int) -> Run:
        """Imports new prices for rows from all over the catalogue, which is in JSON Lines."""
        random, path = Random(), self.folder / "changes.jsonl"
        with path.open("wb") as file:
            for line in random.sample(read_lines(self.catalogue), count):
                row = msgspec.json.decode(line)
                row["price"] = varied_price(row.get("price") or 100, random)
                file.write(msgspec.json.encode(row) + b"\n")
        return import_rows(self.home.path, path)


@contextmanager
def staged(catalogue: Path, queries: Sequence[Path], kept: Path | None) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="specseek-bench-") as scratch:
        Path(scratch).chmod(0o755)  # OpenSearch runs as another user if we are root
        folder = kept or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        with Home(folder / "home") as home:
            yield Stage(folder, home, catalogue, queries)
