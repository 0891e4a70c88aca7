"""Pytest fixtures over the shared servers. One that is down skips, unless REQUIRE_SERVICES=1."""

import os
import uuid

import pytest

from tests.services import Service, shared


def needed(name: str) -> Service:
    service = shared()[name]
    if not service.is_up():
        reason = f"{name} is not running: `make services` starts it"
        if os.environ.get("REQUIRE_SERVICES", "0") not in ("", "0"):
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    return service


@pytest.fixture(scope="session")
def mariadb():
    return needed("mariadb")


@pytest.fixture(scope="session")
def opensearch():
    return needed("opensearch")


@pytest.fixture(scope="session")
def scrapyd():
    return needed("scrapyd")


@pytest.fixture
def mariadb_url(mariadb):
    """The URL of a new, empty database, dropped afterwards."""
    from sqlalchemy import NullPool, create_engine

    name = f"test_{uuid.uuid4().hex}"
    server = create_engine(mariadb.url, poolclass=NullPool)
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield f"{mariadb.url}/{name}"
    with server.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture
def opensearch_environment(opensearch):
    """The variables that give a data folder an index of its own, removed afterwards."""
    from opensearchpy import OpenSearch

    name = f"test-{uuid.uuid4().hex}"
    yield {"SPECSEEK_OPENSEARCH_URL": opensearch.url, "SPECSEEK_OPENSEARCH_INDEX": name}
    with OpenSearch(opensearch.url, timeout=60) as client:
        client.indices.delete(index=f"{name}*")
