import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.errors import UserError
from indexer.query import understanding

IPHONES = {"ip13", "ip13mini", "ip13max"}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("3000元以下 512G 手机", {"magic6"}),
        ("vivo手机 两千以内", {"y100", "x100case"}),
        ("手机 2000-3000元", {"plus11", "magic6"}),
        ("手机 4000左右", {"x100"}),
        ("16+512", {"x100pro", "plus12"}),
        ("vivo 1024GB", {"x100plus"}),
        ("vivo 1T", {"x100plus"}),
        ("5500mAh以上", {"x100plus", "magic7"}),
        ("at least 5500 mah", {"x100plus", "magic7"}),
        ("iphone 128gb under $450", {"ip13mini"}),
        ('iphone 6.7"', {"ip13max"}),
        ("vivo 5G", {"x100", "x100pro", "x100plus"}),
        ("speedy 512gb", {"card"}),
    ],
)
def test_plain_words_become_filters(shop, query, found):
    assert set(shop.skus(query)) == found


def test_a_filter_says_what_it_read_and_how_to_drop_it(shop):
    (chip,) = shop.search("荣耀 三千以内 手机").filters
    assert (chip.field, chip.min, chip.max, chip.currency) == ("price", None, 3000, "CNY")
    assert (chip.text, chip.without) == ("三千以内", "荣耀 手机")
    assert shop.search("vivo 5G").filters == []


def test_filters_exclusions_and_phrases_are_never_relaxed(shop):
    assert shop.skus("bose speaker under $140", partial=True) == ["buds"]
    assert shop.skus("bose speaker -wireless", partial=True) == ["qc35"]
    assert shop.skus('bose speaker "wired headphones"', partial=True) == ["qc35"]


def test_the_cheapest_phone_is_a_phone(shop):
    assert shop.skus("最便宜的vivo")[0] == "y100"
    assert shop.skus("cheapest iphone 13")[0] == "ip13mini"


@pytest.mark.parametrize("sort", ["price_asc", "price_desc"])
def test_unpriced_products_sort_last(shop, sort):
    assert shop.skus("荣耀", sort=sort) == ["magic6", "magic7"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("bose -wireless", {"qc35"}),
        ("bose NOT (earbuds OR wired)", {"qc45"}),
        ("(lamp OR dishwasher) AND compact", {"wash"}),
        ("+wired bose", {"qc35"}),
        ('"sport wireless earbuds"', {"buds"}),
        ('"wireless sport"', set()),
        ("earbuds NEAR/1 sport", {"buds"}),
        ("earbuds NEAR/1 bose", set()),
        ("dish*", {"wash"}),
        ("*washer", {"wash"}),
        ("l?mp", {"lamp"}),
        ("brand:honor", {"magic6", "magic7"}),
        ("brand:苹果 -mini -case -gizmo", IPHONES - {"ip13mini"}),
        ("name:studio", {"lamp"}),
        ("category:griddles", {"crepe"}),
        ("site:corner lamp", {"lamp"}),
        ("site:elsewhere lamp", set()),
        ("bose price:$140..$280", {"qc45", "qc35"}),
        ("battery:>5500", {"magic7"}),
        ("lamp updated:7d", {"lamp"}),
        ("lamp updated:<2001-01-01", set()),
    ],
)
def test_operators(shop, query, found):
    assert set(shop.skus(query)) == found


@pytest.mark.parametrize("query", ["lamp (", '"lamp', "lamp OR", "AND lamp )", "lamp -", "lamp:"])
def test_broken_syntax_is_plain_words(shop, query):
    assert shop.skus(query) == ["lamp"]


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        ("x" * 501, "500 characters"),
        ("a " * 101, "100 words"),
        (" OR ".join("a" * 41), "40 clauses"),
        ("(" * 12 + "a OR b" + ")" * 12, "10 levels"),
    ],
)
def test_a_query_past_a_limit_is_refused_by_name(shop, query, limit):
    with pytest.raises(UserError, match=limit):
        shop.search(query)


def test_a_query_may_not_have_the_whole_catalogue_read_many_times(shop, monkeypatch):
    monkeypatch.setattr(understanding, "ALWAYS_READABLE", 0)
    assert shop.skus("name:手机")
    with pytest.raises(UserError, match="NEAR or after name:"):
        shop.search(" OR ".join(["name:手机"] * 30))


PIECES = [
    *("AND", "OR", "NOT", "NEAR/2", "(", ")", '"', "-", "+", "*", "?", " ", " ", ":", "..", "$"),
    *("brand:", "name:", "price:", "updated:", "battery:", "site:", "sku:", "under "),
    *("以下", "最便宜", "e9"),
    *("iphone", "13", "0", "16+512", "g", "mah", "万", "三千", "手机", "shouji", "ﬁ", "\u200b"),
]  # fmt: skip


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=9).map("".join))
def test_any_text_is_a_query_and_each_suggestion_finds_something(shop, query):
    result = shop.search(query, explain=True)
    assert sum(not hit.partial for hit in result.hits) == result.total
    for text in shop.suggestions(query):
        assert shop.search(text).total, text
