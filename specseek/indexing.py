"""Makes what a command has stored searchable before it returns."""

from catalog.errors import Unavailable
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

        try:
            return sync(home, engine or open_engine(home), show)
        except Unavailable as error:
            raise Unavailable(
                f"{error} What was stored is safe. A running server, or `specseek reindex`, makes"
                " it searchable once that is mended."
            ) from error
