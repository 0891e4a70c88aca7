import signal
from urllib.error import HTTPError

import pytest

from tests.services import free_port
from tests.specseek.conftest import HTTP, Background


def test_with_the_cluster_down_imports_are_kept_and_a_server_starts(
    opensearch_environment, specseek, monkeypatch, tmp_path
):
    for name, value in opensearch_environment.items():
        monkeypatch.setenv(name, value)
    with monkeypatch.context() as outage:
        outage.setenv("SPECSEEK_OPENSEARCH_URL", f"http://127.0.0.1:{free_port()}")
        feed = tmp_path / "feed.jsonl"
        feed.write_text('{"name": "Oak desk", "sku": "D1"}')
        said = specseek("import", feed, "--source", "shop", status=1).stderr
        assert "OpenSearch cannot be reached. What was stored is safe." in said

        server = Background(tmp_path / "log", ["serve", "--port", 0, "--workers", 1])
        try:
            with pytest.raises(HTTPError, match="503") as refusal:
                HTTP.open(f"{server.url}api/search?q=desk")
            refusal.value.close()
        finally:
            server.end(signal.SIGTERM)
    assert "Oak desk" in specseek("search", "desk").stdout
