import pytest

from catalog.settings import load_settings
from indexer.whoosh_engine.engine import WhooshEngine


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def connect_cluster(opensearch_environment, tmp_path):
    """Opens a handle on the test's OpenSearch index. Keywords replace settings."""
    from indexer.opensearch_engine.engine import OpenSearchEngine

    def connect(**changes):
        changed = {f"SPECSEEK_OPENSEARCH_{k.upper()}": str(v) for k, v in changes.items()}
        settings = load_settings(tmp_path, opensearch_environment | changed)
        return OpenSearchEngine(settings.opensearch)

    return connect


@pytest.fixture(params=["whoosh", "opensearch"])
def connect(request, folder):
    """Opens another handle on the test's one index, as another process would."""
    if request.param == "whoosh":
        return lambda: WhooshEngine(folder)
    connect_cluster = request.getfixturevalue("connect_cluster")
    return lambda: connect_cluster(shards=2)


@pytest.fixture
def engine(connect):
    """Each engine in turn. Every test that uses it is part of the contract."""
    return connect()
