"""Which engine a data folder uses, and whether its index can be brought up to date."""

import zlib
from importlib.util import find_spec

from catalog.errors import UserError
from catalog.home import Home
from catalog.ledger import Ledger, read_counters
from indexer import documents
from indexer.engine import Engine

# The counter in SQL that tells which index the pending work goes to. Any other has missed changes.
_FOLLOWER = "index"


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


def is_usable(home: Home, engine: Engine) -> bool:
    """False if the index is missing, damaged or outdated, so that only a rebuild will do."""
    return engine.signature() == documents.signature(home) and is_following(home)


def is_following(home: Home) -> bool:
    with home.database.reading() as connection:
        return read_counters(connection).get(_FOLLOWER) == _index_number(home)


def set_following(home: Home, follows: bool) -> None:
    with home.database.writing() as connection:
        Ledger(home, connection).set_counter(_FOLLOWER, _index_number(home) if follows else 0)


def _index_number(home: Home) -> int:
    settings = home.settings.opensearch
    return 2 + zlib.crc32(settings.index.encode()) // 4 if settings.url else 1
