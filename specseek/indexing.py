"""Makes what a command has stored searchable before it returns."""

from catalog.home import Home
from indexer.engine import Engine
from indexer.engines import open_engine
from indexer.sync import sync
from specseek.progress import progress_bar


def make_searchable(home: Home, engine: Engine | None = None) -> int:
    with progress_bar("Indexing", "products") as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        return sync(home, engine or open_engine(home), show)
