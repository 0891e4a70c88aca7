"""Which engine a data folder uses."""

from importlib.util import find_spec

from catalog.errors import UserError
from catalog.home import Home
from indexer.engine import Engine


def open_engine(home: Home) -> Engine:
    if not home.settings.opensearch.url:
        from indexer.whoosh_engine.engine import WhooshEngine

        return WhooshEngine(home.path / "index")
    if find_spec("opensearchpy") is None:
        raise UserError(
            "OpenSearch is set as the engine, but its client is not installed."
            " Run: pip install 'specseek[opensearch]'"
        )
    from indexer.opensearch_engine.engine import OpenSearchEngine

    return OpenSearchEngine(home.settings.opensearch)
