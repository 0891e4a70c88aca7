import pytest

from indexer.whoosh_engine.engine import WhooshEngine


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "index"


@pytest.fixture(params=["whoosh"])
def connect(request, folder):
    """Opens another handle on the test's one index, as another process would."""
    return {"whoosh": lambda: WhooshEngine(folder)}[request.param]


@pytest.fixture
def engine(connect):
    """Each engine in turn. Every test that uses it is part of the contract."""
    return connect()
