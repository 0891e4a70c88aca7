"""What only OpenSearch can get wrong: the network, refusals, partial replies and a shared lock."""

import base64
import ssl
import sys
import threading

import pytest
import trustme

from catalog.errors import Unavailable, UserError
from catalog.home import Home
from indexer import plan as p
from indexer.engines import open_engine
from indexer.opensearch_engine import cluster, dictionary, lease
from indexer.plan import EVERYTHING, Plan, Term
from tests.indexer.engine.model import Product, batch_of, product
from tests.indexer.engine.relay import relayed
from tests.services import free_port


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(cluster, "_FIRST_BULK_PAUSE_SECONDS", 0.001)
    monkeypatch.setattr(cluster, "_READ_PAUSES", (0, 0))


@pytest.fixture
def relay(opensearch):
    with relayed(opensearch) as started:
        yield started


@pytest.fixture
def engine(connect_cluster, relay):
    engine = connect_cluster(url=relay.url)
    engine.rebuild([batch_of([product(1, "a"), product(2, "a")])], "one")
    return engine


def ids(engine, match=EVERYTHING):
    return engine.view().run(Plan(match=match)).ids


def on(relay, ending, spoil):
    """Lets `spoil` answer the requests whose path has that ending."""

    def meddle(request, forward):
        is_meant = request.path.partition("?")[0].endswith(ending)
        return spoil(request.body, forward) if is_meant else forward(request.body)

    relay.meddle = meddle


def refusal(status, kind):
    return {"status": status, "error": {"type": kind, "reason": "no room"}}


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        ({"timed_out": True}, "in time"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 1}}, "only a part"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 0}}, "only a part"),
    ],
)
def test_a_partial_reply_is_never_passed_on(engine, relay, flaw, message):
    on(relay, "_search", lambda body, forward: (200, forward(body)[1] | flaw))
    with pytest.raises(Unavailable, match=message):
        ids(engine)


def test_frequencies_from_some_shards_are_never_passed_on(engine, relay):
    on(relay, "_mtermvectors", lambda *_: (200, {"docs": [refusal(503, "no_shard")]}))
    with pytest.raises(Unavailable, match="only a part"):
        engine.view().frequencies(["a"])


def test_a_search_that_fails_once_is_tried_again(engine, relay):
    failures = [(503, refusal(503, "no_shard"))]
    on(relay, "_search", lambda body, forward: failures.pop() if failures else forward(body))
    assert (ids(engine), failures) == ([1, 2], [])


def test_a_silent_node_is_given_up_on(engine, relay, connect_cluster):
    is_over = threading.Event()
    relay.meddle = lambda *_: is_over.wait()
    try:
        with pytest.raises(Unavailable, match="in time"):
            connect_cluster(url=relay.url, timeout_seconds=0.1).view()
    finally:
        is_over.set()


def test_a_dead_node_is_passed_over_unless_it_is_the_only_one(engine, relay, connect_cluster):
    dead = f"http://127.0.0.1:{free_port()}"
    both = connect_cluster(url=f"{dead}, {relay.url}")
    assert [ids(both) for _ in range(4)] == [[1, 2]] * 4
    alone = connect_cluster(url=dead)
    alone.warm()
    for call in (alone.view, alone.signature, alone.writer_lock().__enter__, alone.disk_bytes):
        with pytest.raises(Unavailable, match="cannot be reached"):
            call()


def test_writes_back_off_and_repeat_only_what_was_refused(engine, relay):
    sent = []

    def busy(body, forward):
        lines = body.splitlines(keepends=True)
        sent.append(len(lines) // 2)
        if len(sent) == 1:
            return 429, refusal(429, "rejected")
        status, reply = forward(b"".join(lines[:2]))
        reply["items"] += [{"index": refusal(429, "rejected")} for _ in range(sent[-1] - 1)]
        return status, reply

    on(relay, "_bulk", busy)
    engine.update(batch_of([product(id, "b") for id in (3, 4, 5)]), [])
    assert (sent, ids(engine, Term("b"))) == ([3, 3, 2, 1], [3, 4, 5])


@pytest.mark.parametrize("status", [400, 429])
def test_a_refused_product_fails_the_rebuild_and_leaves_nothing(engine, relay, status):
    item = {"index": {"_id": "3", **refusal(status, "full")}}
    before = engine._indexes()
    on(relay, "_bulk", lambda *_: (200, {"errors": True, "items": [item]}))
    with pytest.raises(Unavailable, match=r"product 3: full \(no room\)"):
        engine.rebuild([batch_of([product(3, "a")])], "two")
    assert (ids(engine), engine.signature(), engine._indexes()) == ([1, 2], "one", before)


def test_an_update_that_was_cut_short_is_made_good_by_the_next(engine, relay):
    batch = batch_of([product(2, "b", numbers={"price": [5]}), product(3, "b")])
    on(relay, "_refresh", lambda body, forward: forward(body) and (500, refusal(500, "lost")))
    with pytest.raises(Unavailable):
        engine.update(batch, [])
    assert engine.signature() == "one"
    on(relay, "nothing", None)
    engine.update(batch, [])
    assert (engine.view().size, engine.view().number_columns) == (3, {"price": 1})
    engine.update(batch_of([]), [2])
    assert (engine.view().size, engine.view().number_columns) == (2, {})


def test_a_removed_index_is_not_shown_as_an_empty_one(engine, monkeypatch):
    monkeypatch.setattr("indexer.opensearch_engine.engine._TRUSTED_SECONDS", 0)
    engine.view()
    engine._client.indices.delete(index=list(engine._indexes()))
    for call in (engine.view, lambda: engine.update(batch_of([product(3, "a")]), [])):
        with pytest.raises(Unavailable, match="missing"):
            call()
    assert (engine.signature(), engine._indexes()) == (None, {})


def test_the_lock_outlasts_its_lease_while_the_holder_lives(engine, connect_cluster, monkeypatch):
    renewals, entered = threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(lease, "LEASE_SECONDS", 4)
    renew = engine._lease._pass
    monkeypatch.setattr(engine._lease, "_pass", lambda *both: (renew(*both), renewals.release())[0])

    def second():
        with connect_cluster().writer_lock():
            entered.set()

    with engine.writer_lock():
        (thread := threading.Thread(target=second)).start()
        for _ in range(8):
            renewals.acquire()
        assert not entered.is_set()
    thread.join()
    assert entered.is_set()


def test_a_stalled_writer_loses_the_lock_and_spoils_nothing(
    engine, relay, connect_cluster, monkeypatch
):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.2)
    monkeypatch.setattr(engine._lease, "_renew", lambda *_: None)
    successor = connect_cluster()

    def stall(body, forward):
        with successor.writer_lock():
            successor.update(batch_of([product(1, "new")]), [])
        return forward(body)

    on(relay, "_bulk", stall)
    with engine.writer_lock():
        with pytest.raises(Unavailable, match="version_conflict"):
            engine.update(batch_of([product(1, "stale")]), [])
        with pytest.raises(Unavailable, match="taken over"):
            engine.update(batch_of([product(1, "stale")]), [])
    assert (ids(successor, Term("new")), ids(successor, Term("stale"))) == ([1], [])


def test_tls_and_credentials_are_used_and_checked(engine, opensearch, connect_cluster, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    files = {"ca_file": tmp_path / "ca.pem", "certificate_file": tmp_path / "client.pem"}
    authority.cert_pem.write_to_path(files["ca_file"])
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path(
        files["certificate_file"]
    )
    expected = "Basic " + base64.b64encode(b"shop:p@ss:word").decode()
    with relayed(opensearch, tls) as relay:
        relay.meddle = lambda request, forward: (
            forward(request.body) if request.headers["Authorization"] == expected else (401, {})
        )
        right = {"url": relay.url, "username": "shop", "password": "p@ss:word", **files}
        assert ids(connect_cluster(**right)) == [1, 2]
        in_url = relay.url.replace("//", "//shop:p%40ss%3Aword@")
        assert ids(connect_cluster(url=in_url, **files)) == [1, 2]
        with pytest.raises(Unavailable, match="denied access"):
            connect_cluster(**right | {"password": "guess"}).view()
        with pytest.raises(Unavailable, match="TLS"):
            connect_cluster(**right | {"ca_file": ""}).view()
        with pytest.raises(UserError, match="Cannot use `ca_file`"):
            connect_cluster(**right | {"ca_file": tmp_path / "absent"})


@pytest.mark.parametrize("reply", [b"<html>", {"hello": 1}, []])
def test_another_kind_of_server_is_named_as_such(relay, connect_cluster, reply):
    relay.meddle = lambda *_: (200, reply)
    with pytest.raises(Unavailable, match="is not OpenSearch"):
        connect_cluster(url=relay.url).signature()


@pytest.mark.parametrize("url", ["localhost:9200", "http://", "http://a:port", ",", "ftp://a"])
def test_a_bad_address_is_refused(monkeypatch, url):
    monkeypatch.setenv("SPECSEEK_OPENSEARCH_URL", url)
    with Home() as home, pytest.raises(UserError, match="must be an address"):
        open_engine(home)


def test_a_missing_client_names_the_extra(monkeypatch):
    monkeypatch.setenv("SPECSEEK_OPENSEARCH_URL", "http://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    with Home() as home, pytest.raises(UserError, match=r"specseek\[opensearch\]"):
        open_engine(home)


def test_shards_and_replicas_follow_the_settings(connect_cluster):
    engine = connect_cluster(shards=3, replicas=2)
    engine.rebuild([batch_of([product(id, f"a t{id}") for id in range(1, 31)])], "one")
    [index] = engine._client.indices.get_settings(index=engine._alias).values()
    own = index["settings"]["index"]
    assert (own["number_of_shards"], own["auto_expand_replicas"]) == ("3", "0-2")
    assert engine.view().frequencies(["a", "t1", "t30"]) == [30, 1, 1]


def test_any_text_can_be_a_term_a_label_or_a_column(engine):
    odd = ['a.b|c"*', "x" * 40_000, "🙂 \\", "a\x1eb\x1f9", "<1-5>&~#@"]
    labels = {f"spec.{n}": ["v"] for n in range(3000)} | {"spec.a.*": odd[:1], "a.b": odd[2:3]}
    engine.update(batch_of([Product(3, [odd], labels=labels, numbers={"p..": [1]})]), [])
    view = engine.view()
    assert view.frequencies(odd) == [1] * len(odd)
    assert [view.complete(odd[at][:-1], 5) for at in (0, 2, 4)] == [
        [(odd[at], 1)] for at in (0, 2, 4)
    ]
    found = view.run(
        Plan(match=p.All((p.Phrase(tuple(odd)), p.Range("p.."))), facets=("spec.a.*", "a.b"))
    )
    assert (found.ids, found.facets) == ([3], {"spec.a.*": [(odd[0], 1)], "a.b": [(odd[2], 1)]})


def test_completions_have_true_counts_beyond_the_sample_and_one_reply(engine, monkeypatch):
    monkeypatch.setattr(dictionary, "_WORDS_SAMPLE", 5)
    monkeypatch.setattr(dictionary, "MOST_BUCKETS", 30)
    engine.update(batch_of([product(id, f"w:all w:{id}") for id in range(10, 60)]), [])
    assert engine.view().complete("w:a", 1) == [("w:all", 50)]
    assert len(engine.view().complete("w:", 100)) == 51


def test_a_query_with_too_many_clauses_is_the_askers_mistake(engine):
    with pytest.raises(UserError, match="too many words"):
        ids(engine, p.Some(tuple(Term(f"t{n}", 1.0) for n in range(1100))))


def test_shards_that_stay_lost_are_replaced(connect_cluster, monkeypatch):
    engine = connect_cluster()
    nowhere = {"settings": {"routing.allocation.require._name": "no such node"}}
    for name, aliases in (("lock", {}), ("0" * 16, {engine._alias: {}})):
        engine._client.indices.create(
            index=f"{engine._alias}.{name}",
            body=nowhere | {"aliases": aliases},
            wait_for_active_shards=0,
        )
    for call in (engine.signature, engine.writer_lock().__enter__):
        with pytest.raises(Unavailable, match="no_shard_available"):
            call()
    monkeypatch.setattr(cluster, "_LOST_AFTER_SECONDS", 0)
    with engine.writer_lock():
        assert engine.signature() is None
        engine.rebuild([batch_of([product(1, "a")])], "one")
    assert (ids(engine), len(engine._indexes())) == ([1], 1)
