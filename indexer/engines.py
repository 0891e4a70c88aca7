"""Which engine a data folder uses."""

from catalog.home import Home
from indexer.engine import Engine


def open_engine(home: Home) -> Engine:
    from indexer.whoosh_engine.engine import WhooshEngine

    return WhooshEngine(home.path / "index")
