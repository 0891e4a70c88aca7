from unittest import mock

import pytest
from msgspec.structs import replace

from catalog import clock, pending, query_log
from catalog.curation import impose
from catalog.lessons import lessons_version
from catalog.products import cards
from catalog.query_log import Click, Search
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import store_rows
from indexer.engines import open_engine
from indexer.learning import learn
from indexer.results import Request
from indexer.searcher import Searcher
from indexer.sync import sync

KETTLES = [f"{word} steel kettle" for word in ("Amber", "Birch", "Cedar", "Dune", "Ember", "Fjord")]
PHONES = ["Huawei Mate 70", "Huawei Mate 70 Pro", "Huawei Mate 70 RS"]


class Site:
    def __init__(self, home):
        self.home, self.engine = home, open_engine(home)
        with home.database.writing() as connection:
            rows = [Row(name=name, sku=name) for name in KETTLES + PHONES]
            stored = store_rows(home, connection, source_named(connection, "shop").id, rows)
        self.ids = dict(zip(KETTLES + PHONES, stored.offer_ids, strict=True))
        self.searcher = Searcher(home, self.engine)

    def click(self, query, name, visitors, position=1):
        made = [Click(clock.now(), query, each, self.ids[name], position) for each in visitors]
        query_log.record(self.home, [], made)

    def search(self, query, visitors, total=1):
        made = [Search(clock.now(), query, each, total, 1, True) for each in visitors]
        query_log.record(self.home, made, [])

    def settle(self):
        learn(self.home)
        sync(self.home, self.engine)

    def ranked(self, query):
        self.settle()
        hits = self.searcher.search(Request(query=query, fold=False)).hits
        return [card.name for card in cards(self.home.database.held(), [hit.id for hit in hits])]

    def suggested(self, text):
        self.settle()
        return [each.text for each in self.searcher.suggest(text) if each.kind == "query"]


@pytest.fixture
def site(home):
    with mock.patch("indexer.query.context.RULES_CHECK_SECONDS", 0):
        yield Site(home)


def test_fewer_clicks_far_down_outweigh_more_at_the_top(site):
    before = site.ranked("kettle")
    site.click("kettle", before[0], range(20))
    site.click("kettle", before[5], range(20, 30), position=6)
    assert site.ranked("Kettle")[:2] == [before[5], before[0]]


def test_clicks_lift_a_product_for_other_queries_too(site):
    last = site.ranked("steel")[-1]
    site.click("kettle", last, range(20))
    assert site.ranked("steel")[0] == last


@pytest.mark.parametrize("query", ["mate 70", "huawei mate70"])
def test_no_number_of_clicks_beats_the_exact_model(site, query):
    site.click(query, "Huawei Mate 70 RS", range(2000), position=12)
    assert site.ranked(query) == ["Huawei Mate 70", "Huawei Mate 70 RS", "Huawei Mate 70 Pro"]


@pytest.mark.parametrize(("honest", "times"), [(0, 1000), (0, 50), (1, 50), (2, 1000)])
def test_one_client_changes_nothing(site, honest, times):
    before = site.ranked("kettle")
    site.click("kettle", before[-1], [*range(honest), *[99] * times], position=6)
    assert site.ranked("kettle") == before


@pytest.mark.usefixtures("each_database")
def test_an_unchanged_log_changes_nothing_and_lessons_can_be_turned_off(site):
    before, connection = site.ranked("kettle"), site.home.database.held()
    site.click("kettle", before[-1], range(20))
    assert site.ranked("kettle") != before
    version = lessons_version(connection)
    learn(site.home)
    assert (lessons_version(connection), pending.count(connection)) == (version, 0)
    settings = site.home.settings
    site.home.settings = replace(settings, admin=replace(settings.admin, learning=False))
    assert site.ranked("kettle") == before


@pytest.mark.usefixtures("each_database")
def test_a_query_is_suggested_only_after_several_visitors_found_something(site):
    site.search("steel amber", [1] * 500 + [2, 3, 4])
    site.search("steel birch", range(9), total=0)
    site.search("steel or call 555", range(9))
    assert site.suggested("ste") == []
    site.search("steel amber", [5])
    assert site.suggested("ste") == ["steel amber"]
    impose(site.home, "block_product", str(site.ids["Amber steel kettle"]))
    assert site.suggested("ste") == []
