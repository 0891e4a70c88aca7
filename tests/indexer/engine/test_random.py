"""Random writes and plans, against the plain model and against Whoosh's own searcher."""

from collections import Counter
from random import Random

import msgspec
import pytest
from whoosh import index, query, scoring
from whoosh.matching import ListMatcher
from whoosh.query import spans

from indexer import plan as p
from indexer.whoosh_engine import dictionary, merging, posting_lists, runs
from indexer.whoosh_engine.codec import TEXT
from indexer.whoosh_engine.engine import WhooshEngine
from tests.indexer.engine.model import WORDS, Dice, Product, answer, batch_of, score


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    """So that a few hundred products take the paths that a million do."""
    monkeypatch.setattr(merging, "_SMALL", 3)
    monkeypatch.setattr(merging, "_TIER_RATIO", 2)
    monkeypatch.setattr(runs, "_STEP", 50)
    monkeypatch.setattr(posting_lists, "_POSTINGS_PER_RANGE", 100)
    monkeypatch.setattr(dictionary, "_STEP", 50)


def histories(engine, dice, steps):
    """Writes at random, and yields the products that the index should hold after each write."""
    random, every_id = dice.random, range(1, dice.most_id + 1)
    products = {id: dice.product(id) for id in random.sample(every_id, dice.most_id * 2 // 3)}
    for step in range(steps):
        if step == 0 or random.random() < 0.1:
            items = list(products.values())
            engine.rebuild([batch_of(items[at::3]) for at in range(3)], "signature")
        else:
            ids = random.sample(
                every_id, random.choice([1, 5, dice.most_id // 12, dice.most_id // 4])
            )
            cut = random.choice([0, len(ids) // 4, len(ids)])
            added = {id: dice.product(id) for id in ids[cut:]}
            engine.update(batch_of(list(added.values())), ids[:cut])
            products = {id: item for id, item in products.items() if id not in ids} | added
        yield list(products.values())


@pytest.mark.parametrize(("seed", "most_id"), [(1, 15), (2, 60), (3, 300), (4, 300), (5, 1800)])
def test_answers_equal_the_plain_model(engine, seed, most_id):
    dice = Dice(Random(seed), most_id)
    for products in histories(engine, dice, 6 if most_id > 1000 else 12):
        view = engine.view()
        assert view.size == len(products)
        counts = Counter(term for item in products for term in item.impacts)
        assert all(n >= counts[w] for w, n in zip(WORDS, view.frequencies(WORDS), strict=True))
        for _ in range(30):
            plan = dice.plan()
            found, expected = view.run(plan), answer(plan, products)
            assert found.scores == pytest.approx(expected.scores, abs=1e-4), plan
            total = found.total if plan.count else expected.total
            assert (
                msgspec.structs.replace(found, scores=expected.scores, total=total) == expected
            ), plan


def test_a_plan_without_a_count_gives_the_same_hits(folder):
    """On enough products that most are skipped, which only this engine does."""
    engine = WhooshEngine(folder)
    dice = Dice(Random(1), 12_000)
    for _ in histories(engine, dice, 4):
        view = engine.view()
        for _ in range(300):
            plan = msgspec.structs.replace(dice.plan(), facets=(), histograms=(), count=False)
            counted = view.run(msgspec.structs.replace(plan, count=True))
            assert msgspec.structs.replace(view.run(plan), total=counted.total) == counted, plan


class Stored(query.Query):
    """Scans the stored fields, where Whoosh sees our columns."""

    def __init__(self, node):
        self.node = node

    def estimate_size(self, reader):
        return reader.doc_count()

    def matcher(self, searcher, context=None):
        return ListMatcher(
            [
                number
                for number, fields in searcher.reader().iter_docs()
                if score(self.node, Product(fields=[], **fields)) is not None
            ]
        )


class InOrder(spans.SpanNear2):
    def estimate_size(self, reader):  # Whoosh's own raises NameError
        return reader.doc_count()


def run_of(terms):
    return InOrder([query.Term(TEXT, term) for term in terms])


def translated(node):
    match node:
        case p.Term(text):
            return query.Term(TEXT, text)
        case p.All(children):
            return query.And([query.Every(), *map(translated, children)])
        case p.Some(children) | p.Best(children):
            return query.Or(list(map(translated, children)))
        case p.Not(child):
            # Whoosh's `Not` loses its place beside deleted documents.
            return query.AndNot(query.Every(), translated(child))
        case p.Fixed(child):
            return translated(child)
        case p.Phrase(terms):
            return run_of(terms)
        case p.Near(left, right, gap):
            orders = [[run_of(left), run_of(right)], [run_of(right), run_of(left)]]
            return query.Or([InOrder(runs, slop=gap + 1) for runs in orders])
    return Stored(node)


@pytest.mark.parametrize("seed", [1, 2])
def test_whoosh_finds_the_same_products_in_the_same_files(folder, seed):
    engine, dice = WhooshEngine(folder), Dice(Random(seed), 60)
    segment_counts = set()
    for products in histories(engine, dice, 12):
        view = engine.view()
        segment_counts.add(len(view.leaves))
        with index.open_dir(str(folder)).searcher(weighting=scoring.Frequency()) as searcher:
            assert searcher.doc_count() == len(products)
            for _ in range(20):
                node = dice.node()
                numbers = searcher.docs_for_query(translated(node))
                theirs = sorted(searcher.stored_fields(number)["id"] for number in numbers)
                assert sorted(view.run(p.Plan(match=node, limit=100)).ids) == theirs, node

            terms = [p.Term(word, 1.5) for word in set(dice.words(2, 4))]
            ours = view.run(p.Plan(match=p.Some(tuple(terms)), limit=100))
            either = query.Or([query.Term(TEXT, term.text, boost=term.weight) for term in terms])
            theirs = {hit["id"]: hit.score for hit in searcher.search(either, limit=None)}
            assert dict(zip(ours.ids, ours.scores, strict=True)) == pytest.approx(theirs, abs=1e-5)
    assert max(segment_counts) > 1
