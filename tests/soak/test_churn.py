import pytest

from tests.soak.churn import churn


@pytest.mark.parametrize("engine", ["whoosh", "opensearch"])
def test_searches_stay_whole_while_crawls_write_and_the_index_is_rebuilt(
    engine, request, monkeypatch, tmp_path
):
    if engine == "opensearch":
        for name, value in request.getfixturevalue("opensearch_environment").items():
            monkeypatch.setenv(name, value)
    churn(tmp_path, rounds=2, pause=0.1)
