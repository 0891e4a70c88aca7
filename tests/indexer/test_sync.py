import multiprocessing
import os
import shutil

import pytest

from catalog import pending
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.products import product_ids
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import retire_offers, store_rows
from indexer import bulk, documents
from indexer import sync as sync_module
from indexer.engines import open_engine
from indexer.plan import EVERYTHING, Plan, Term
from indexer.sync import rebuild, sync


@pytest.fixture(params=["whoosh", "opensearch"])
def home(request, own_environment, monkeypatch):
    if request.param == "opensearch":
        use_opensearch(request, monkeypatch)
    with Home() as opened:
        yield opened


def use_opensearch(request, monkeypatch):
    for name, value in request.getfixturevalue("opensearch_environment").items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def engine(home):
    return open_engine(home)


def store(home, numbers, name="oak desk"):
    rows = [Row(name=f"{name} {number}", sku=f"sku{number}") for number in numbers]
    with home.database.writing() as connection:
        return store_rows(home, connection, source_named(connection, "shop").id, rows)


def found(engine, match=EVERYTHING):
    return sorted(engine.view().run(Plan(match=match, limit=1000)).ids)


def in_sql(home):
    with home.database.reading() as connection:
        return sorted(product_ids(connection, 0, 1000))


def waiting(home):
    with home.database.reading() as connection:
        return pending.count(connection)


def spy(monkeypatch, engine, method, before=lambda: None):
    calls, real = [], getattr(engine, method)

    def call(*arguments):
        calls.append(arguments)
        before()
        real(*arguments)

    monkeypatch.setattr(engine, method, call)
    return calls


def test_the_index_follows_additions_changes_and_removals(home, engine):
    assert (sync(home, engine), found(engine)) == (0, [])
    stored = store(home, range(5))
    assert sync(home, engine) == 5
    store(home, [0], "pine desk")
    with home.database.writing() as connection:
        retire_offers(home, connection, stored.offer_ids[-1:])
    sync(home, engine)
    assert (len(found(engine, Term("oak"))), len(found(engine, Term("pine")))) == (3, 1)
    assert (found(engine), waiting(home)) == (in_sql(home), 0)


def test_with_nothing_to_do_nothing_is_written(home, engine):
    store(home, range(3))
    sync(home, engine)
    version = engine.view().version
    assert (sync(home, engine), engine.view().version) == (0, version)


def test_a_change_during_an_update_stays_pending(home, engine, monkeypatch):
    sync(home, engine)
    store(home, [1])
    spy(monkeypatch, engine, "update", lambda: store(home, [1], "pine desk"))
    sync(home, engine)
    assert waiting(home) > 0
    sync(home, engine)
    assert len(found(engine, Term("pine"))) == 1


def test_changes_during_a_rebuild_are_searchable_when_it_ends(home, engine):
    store(home, range(3))
    assert rebuild(home, engine, lambda done, total: store(home, [0, 7], "pine desk")) == 4
    assert (len(found(engine, Term("pine"))), found(engine), waiting(home)) == (2, in_sql(home), 0)


@pytest.mark.parametrize(("method", "write"), [("update", sync), ("rebuild", rebuild)])
def test_work_stays_pending_when_the_engine_fails(home, engine, monkeypatch, method, write):
    def fail():
        raise Unavailable("No space left on device")

    sync(home, engine)
    store(home, range(3))
    before = waiting(home)
    spy(monkeypatch, engine, method, fail)
    with pytest.raises(Unavailable):
        write(home, engine)
    assert waiting(home) == before > 0


@pytest.mark.parametrize("fault", ["missing", "truncated", "outdated"])
def test_an_unusable_index_is_rebuilt_from_sql(home, engine, monkeypatch, fault):
    store(home, range(4))
    sync(home, engine)
    if fault == "outdated":
        monkeypatch.setattr(documents, "signature", lambda home: "a newer analysis")
    elif (cluster := home.settings.opensearch).url:
        from opensearchpy import OpenSearch

        with OpenSearch(cluster.url, timeout=60) as client:
            if fault == "missing":
                client.indices.delete(index=f"{cluster.index}*")
            else:
                client.delete(index=cluster.index, id=in_sql(home)[0], refresh=True)
    elif fault == "missing":
        shutil.rmtree(home.path / "index")
    else:
        os.truncate(*(home.path / "index").glob("*.arrays"), 100)
    assert sync(home, engine) == 4
    fresh = open_engine(home)
    assert (found(fresh), fresh.signature()) == (in_sql(home), documents.signature(home))


def test_an_index_that_the_other_engine_left_behind_is_rebuilt(request, monkeypatch):
    for number in range(4):
        with monkeypatch.context() as patch:
            if number % 2:
                use_opensearch(request, patch)
            with Home() as home:
                store(home, [number])
                sync(home, engine := open_engine(home))
                assert found(engine) == in_sql(home)
                assert len(in_sql(home)) == number + 1


def test_only_a_backlog_that_is_large_for_the_index_takes_the_bulk_path(home, engine, monkeypatch):
    monkeypatch.setattr(sync_module, "ROWS_PER_UPDATE", 4)
    sync(home, engine)
    rebuilds, steps = spy(monkeypatch, engine, "rebuild"), []
    store(home, range(60))
    sync(home, engine)
    assert len(rebuilds) == 1
    store(home, range(60, 66))
    sync(home, engine, lambda *step: steps.append(step))
    assert (len(rebuilds), steps, found(engine)) == (1, [(4, 6), (6, 6)], in_sql(home))


@pytest.mark.parametrize("home", ["whoosh"], indirect=True)
@pytest.mark.parametrize(("least", "workers"), [(10, 2), (1000, 0)])
def test_only_a_large_rebuild_starts_workers(home, engine, monkeypatch, least, workers):
    monkeypatch.setattr(bulk, "PRODUCTS_PER_BATCH", 6)
    monkeypatch.setattr(bulk, "LEAST_PRODUCTS_FOR_WORKERS", least)
    monkeypatch.setattr(bulk, "_cores", lambda: 2)
    store(home, range(30))
    steps = []
    rebuild(
        home, engine, lambda *step: steps.append((*step, len(multiprocessing.active_children())))
    )
    assert steps == [(done, 30, workers) for done in range(6, 31, 6)]
    assert (found(engine, Term("oak")), multiprocessing.active_children()) == (in_sql(home), [])


def test_the_reindex_command_swaps_the_index_under_a_running_server(home, engine, specseek):
    store(home, range(2))
    sync(home, engine)
    store(home, [2])
    assert specseek("reindex").stdout == "Indexed 3 products.\n"
    assert found(engine) == in_sql(home)
