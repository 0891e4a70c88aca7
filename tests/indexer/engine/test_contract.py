"""What every engine does, by example."""

import threading

import pytest

from indexer import plan as p
from indexer.plan import EVERYTHING, Plan, Term
from tests.indexer.engine.model import Product, batch_of, product


def build(engine, *products):
    engine.rebuild([batch_of(products)], "one")
    return engine.view()


def ids(view, match=EVERYTHING, **rest):
    return view.run(Plan(match=match, **rest)).ids


def test_a_missing_index_is_empty_and_has_no_signature(engine):
    view = engine.view()
    found = view.run(Plan(match=EVERYTHING, facets=("brand",), histograms=("price",)))
    assert (engine.signature(), view.size, engine.disk_bytes()) == (None, 0, 0)
    assert (found.total, found.ids, found.facets, found.histograms) == (0, [], {"brand": []}, {})
    assert (view.frequencies(["a"]), view.complete("", 5)) == ([0], [])


def test_an_index_can_be_built_empty_filled_and_emptied(engine):
    engine.rebuild([], "one")
    assert engine.signature() == "one"
    engine.update(batch_of([Product(1, [])]), [])
    assert (ids(engine.view()), ids(engine.view(), Term("a"))) == ([1], [])
    engine.update(batch_of([]), [1, 99])
    assert (ids(engine.view()), engine.signature()) == ([], "one")


def test_hits_come_by_score_and_then_by_id(engine):
    view = build(engine, product(9, "a"), product(5, "a", impacts={"a": 51}), product(2, "a"))
    found = view.run(Plan(match=Term("a", 2.0)))
    assert (found.ids, found.scores) == ([2, 9, 5], pytest.approx([2, 2, 0.4]))


def test_pages_of_tied_hits_do_not_overlap(engine):
    view = build(engine, *(product(id, "a b c") for id in range(700, 0, -1)))
    match = p.Some((Term("a", 0.1), Term("b", 0.7), Term("c", 1 / 3)))
    for count in (True, False):
        pages = [ids(view, match, offset=at, limit=100, count=count) for at in range(0, 800, 100)]
        assert [id for page in pages for id in page] == list(range(1, 701))


def test_phrases_and_proximity_stay_within_a_field(engine):
    view = build(
        engine, product(1, "a b"), product(2, "a | b"), product(3, "b x a"), product(4, "a x x b")
    )
    assert ids(view, p.Phrase(("a", "b"))) == [1]
    assert ids(view, p.Near(("a",), ("b",), 1)) == [1, 3]


def test_a_search_within_the_opening_fields_stays_there(engine):
    texts = ["^ a b | c", "^ c | ^ x a b | c", "^ c | a b", "^ b a | c", "a b"]
    view = build(engine, *(product(id, text) for id, text in enumerate(texts, 1)))
    assert ids(view, p.Near(("^",), ("a", "b"), 100, left_opens=True)) == [1, 2]


def test_a_family_counts_once_under_each_of_many_labels(engine):
    labels = {"tag": [f"tag {n:03}" for n in range(300)]}
    items = [product(id, "a", family=1 + id % 3, labels=labels) for id in range(1, 200)]
    found = build(engine, *items).run(Plan(match=Term("a"), fold=True, facets=("tag",)))
    assert (found.total, found.variants) == (3, [67, 66, 66])
    assert found.facets["tag"] == [(label, 3) for label in labels["tag"][:20]]


def test_a_facet_ignores_only_its_own_choice(engine):
    view = build(
        engine,
        product(1, "", labels={"brand": ["A"]}, numbers={"price": [10]}),
        product(2, "", labels={"brand": ["B"]}, numbers={"price": [20]}),
        product(3, "", labels={"brand": ["A"]}, numbers={"price": [90]}),
    )
    choices = (("brand", p.Label("brand", ("A",))), ("price", p.Range("price", high=20)))
    found = view.run(
        Plan(match=EVERYTHING, choices=choices, facets=("brand",), histograms=("price",))
    )
    assert (found.ids, found.facets) == ([1], {"brand": [("A", 1), ("B", 1)]})
    prices = found.histograms["price"]
    assert (prices.edges[0], prices.edges[-1], sum(prices.counts)) == (10, 90, 2)


def test_a_family_folds_into_one_hit_across_updates(engine):
    build(engine, *(product(id, "a", family=7, labels={"brand": ["A"]}) for id in range(1, 1500)))
    engine.update(batch_of([product(2000, "a b", family=7, labels={"brand": ["A"]})]), [1])
    found = engine.view().run(
        Plan(match=Term("a"), boosts=(Term("b", 1.0),), fold=True, facets=("brand",))
    )
    assert (found.total, found.ids, found.families, found.variants) == (1, [2000], [7], [1499])
    assert found.facets == {"brand": [("A", 1)]}


def test_products_without_a_value_sort_last_both_ways(engine):
    view = build(
        engine,
        product(1, ""),
        product(2, "", numbers={"usd": [1]}),
        product(3, "", numbers={"cny": [50]}),
        product(4, "", numbers={"cny": [5, 500]}),
    )
    assert ids(view, sort=p.Sort(("cny", "usd"))) == [4, 3, 2, 1]
    assert ids(view, sort=p.Sort(("cny", "usd"), descending=True)) == [4, 3, 2, 1]
    assert (view.number_columns, view.label_columns) == ({"cny": 2, "usd": 1}, {})


def test_completion_adds_up_old_and_new_products(engine):
    filler = [product(id, "filler") for id in range(10, 1500)]
    build(engine, product(1, "w:iphone w:iphonese w:ipad"), product(2, "w:ipad w:j"), *filler)
    engine.update(batch_of([product(id, "w:iphone w:iphonex 手机") for id in (3, 4)]), [])
    view = engine.view()
    assert view.complete("w:ip", 3) == [("w:iphone", 3), ("w:ipad", 2), ("w:iphonex", 2)]
    assert view.complete("w:iphones", 9) == [("w:iphonese", 1)]
    assert view.complete("手", 9) == [("手机", 2)]
    assert view.complete("w:j\0", 9) == view.complete("zz", 9) == view.complete("w:", 0) == []
    for repeats in (1, 100):
        assert view.frequencies(["w:iphone", "\ud800", "w:j"] * repeats) == [3, 0, 1] * repeats


def test_another_handle_sees_each_change_by_itself(engine, connect):
    server = connect()
    versions = [server.view().version]
    build(engine, product(1, "old"))
    versions.append(server.view().version)
    engine.update(batch_of([product(1, "new")]), [])
    assert (ids(server.view(), Term("old")), ids(server.view(), Term("new"))) == ([], [1])
    versions.append(server.view().version)
    engine.rebuild([batch_of([product(2, "new")])], "two")
    assert (ids(server.view()), server.signature()) == ([2], "two")
    assert len({*versions, server.view().version}) == 4
    assert engine.disk_bytes() > 0


def test_a_failed_rebuild_leaves_the_old_index(engine):
    build(engine, product(1, "a"))

    def batches():
        yield batch_of([product(2, "a")])
        assert ids(engine.view()) == [1]
        raise KeyError

    with pytest.raises(KeyError):
        engine.rebuild(batches(), "two")
    assert (ids(engine.view()), engine.signature()) == ([1], "one")


def test_searches_during_rebuilds_are_never_empty_or_mixed(engine, connect):
    def rebuild(turn):
        items = [product(id, "a", labels={"turn": [str(turn)]}) for id in range(1, 41)]
        engine.rebuild([batch_of(items[:20]), batch_of(items[20:])], "one")

    rebuild(0)
    writer = threading.Thread(target=lambda: [rebuild(turn) for turn in range(1, 25)])
    writer.start()
    server, seen = connect(), []
    try:
        while writer.is_alive():
            for handle in (server, connect()):
                seen.append(
                    handle.view().run(Plan(match=Term("a"), facets=("turn",))).facets["turn"]
                )
    finally:
        writer.join()
    assert {tuple(count for _, count in facet) for facet in seen} == {(40,)}


def test_writers_take_turns(engine, connect):
    entered = threading.Event()

    def second():
        with connect().writer_lock():
            entered.set()

    with engine.writer_lock():
        thread = threading.Thread(target=second)
        thread.start()
        assert not entered.wait(0.2)
    thread.join()
    assert entered.is_set()
