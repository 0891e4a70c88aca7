import pytest

from catalog.rows import Row
from tests.indexer.search.conftest import item


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("iphone 13", "ip13"),
        ("IPHONE13", "ip13"),
        ("ｉＰｈｏｎｅ　１３", "ip13"),
        ("iphone13promax", "ip13max"),
        ("iphone-13-mini", "ip13mini"),
        ("vivox100", "x100"),
        ("x 100 pro", "x100pro"),
        ("X100Pro+", "x100plus"),
        ("x100 pro plus", "x100plus"),
        ("qc45", "qc45"),
        ("QC 35", "qc35"),
        ("194252707197", "ip13"),
        ("mlkr3lla", "ip13max"),
        ("ip13mini", "ip13mini"),
    ],
)
def test_a_model_comes_first_however_it_is_spelled(shop, query, first):
    assert shop.skus(query)[0] == first


@pytest.mark.parametrize(
    ("query", "other"),
    [("y100", "x100"), ("qc45", "qc35"), ("magic6", "magic7"), ("一加12", "plus11")],
)
def test_another_model_is_no_match(shop, query, other):
    found = shop.skus(query)
    assert found and other not in found


@pytest.mark.parametrize("query", ["magic8", "z100", "qc46", "iphone 14"])
def test_a_model_that_is_not_sold_is_not_corrected_into_one_that_is(shop, query):
    result = shop.search(query)
    assert (result.total, result.corrected) == (0, None)


def test_products_come_before_their_accessories(shop):
    assert set(shop.skus("iphone 13")[-2:]) == {"ip13case", "ip13thing"}
    assert set(shop.skus("vivo x100")[-2:]) == {"x100case", "x100thing"}
    assert shop.skus("冰箱") == ["fridge", "magnet"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("iphone 13 case", "ip13case"),
        ("cases for iphone 13", "ip13case"),
        ("x100手机壳", "x100case"),
        ("x100 保护套", "x100case"),
    ],
)
def test_an_accessory_comes_first_when_it_is_asked_for(shop, query, first):
    assert shop.skus(query)[0] == first


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("榮耀Magic6", "magic6"),
        ("honor magic 6", "magic6"),
        ("oneplus 11", "plus11"),
        ("苹果13", "ip13"),
        ("epson 印表機", "printer"),
        ("煲", "cooker"),
        ("喷墨", "printer"),
        ("彩色打印机", "printer"),
        ("crepe makers", "crepe"),
        ("non stick", "crepe"),
        ("dish washer", "wash"),
        ("bedside lamps", "lamp"),
        ("studio", "lamp"),
    ],
)
def test_words_are_found_in_other_forms(shop, query, first):
    assert shop.skus(query)[0] == first
    assert shop.search(query).corrected is None


@pytest.mark.parametrize(
    ("query", "corrected", "first"),
    [
        ("dianfanbao", "电饭煲", "cooker"),
        ("bao wen bei", "保温杯", "flask"),
        ("dyj", "打印机", "printer"),
        ("rongyao magic7", "荣耀 magic7", "magic7"),
        ("容耀 magic6", "荣耀 magic6", "magic6"),
        ("保温怀", "保温杯", "flask"),
        ("打印鸡", "打印机", "printer"),
        ("殿范宝", "电饭煲", "cooker"),
        ("dishwahser", "dishwasher", "wash"),
        ("wirless earbuds", "wireless earbuds", "buds"),
        ("iphoen 13 mini", "iphone 13 mini", "ip13mini"),
    ],
)
def test_pinyin_and_typos_are_corrected(shop, query, corrected, first):
    assert shop.search(query).corrected == corrected
    assert shop.skus(query)[0] == first
    assert shop.search(query, correct=False).total == 0


@pytest.mark.parametrize("query", ["wired", "牛眼肉", "bosa 冰箱贴纸"])
def test_no_correction_without_a_word_that_finds_more(shop, query):
    assert shop.search(query).corrected is None


def test_a_chance_match_does_not_hide_a_slip(own_shop):
    flasks = [Row(name=f"保温杯 款式{number}", sku=f"flask{number}") for number in range(12)]
    own_shop.stock([*flasks, Row(name="怀旧保温饭盒", sku="box")])
    assert own_shop.skus("保温怀", correct=False) == ["box"]
    assert own_shop.search("保温怀").corrected == "保温杯"


def test_partial_matches_follow_full_ones_and_are_not_counted(shop):
    assert shop.search("wireless headphones").total == 1
    assert shop.skus("wireless headphones") == ["qc45"]
    assert set(shop.skus("wireless headphones", partial=True)) == {"qc35", "buds"}


def test_pages_run_on_from_full_matches_into_partial_ones(shop):
    whole = shop.search("wireless headphones").hits
    assert [
        shop.search("wireless headphones", limit=1, offset=n).hits[0] for n in range(3)
    ] == whole


def test_synonyms_work_at_once_in_the_stated_direction(own_shop):
    own_shop.rule("synonym", "pancake pan => crepe maker")
    own_shop.rule("synonym", "lamp, lantern")
    own_shop.rule("synonym", "dishwasher => earbuds")
    assert own_shop.skus("pancake pan") == ["crepe"]
    assert own_shop.skus("lanterns") == ["lamp"]
    assert own_shop.skus("dishwasher") == ["wash", "buds"]
    assert own_shop.skus("earbuds") == ["buds"]


def test_a_taught_word_is_read_whole(own_shop):
    def words():
        return [
            line.split(":")[0]
            for line in own_shop.search("引磁片", explain=True).explanation.reading
        ]

    own_shop.rule("word", "引磁片")
    assert words() == ["word 引磁片", "accessories"]


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("iphone13", "Apple iPhone 13 128GB", ["iPhone 13"]),
        ("crepes", "Crêpe Maker", ["Crêpe"]),
        ("荣耀", "ﬁ 榮耀Magic6", ["榮耀"]),
        ("honor", "荣耀Magic6", ["荣耀"]),
        ("dishwahser", "Compact Dishwasher", ["Dishwasher"]),
        ("bose -wired", "Bose Wired", ["Bose"]),
    ],
)
def test_highlights_mark_the_text_as_written(shop, query, text, marked):
    assert [text[start:end] for start, end in shop.search(query).highlight(text)] == marked


@pytest.mark.parametrize("query", ["iphone 13", "wireless headphones", "荣耀 手机 -magic7"])
def test_an_explanation_adds_up_to_the_score(shop, query):
    result = shop.search(query, explain=True)
    for hit in result.hits:
        parts = dict(result.explanation.scores[hit.id])
        assert sum(parts.values()) == pytest.approx(hit.score, abs=0.02)
        assert "code or pin" not in parts and parts.get("parts of words", 0) >= 0


def test_a_mended_word_may_turn_its_neighbour_into_a_filter(own_shop):
    own_shop.stock([item("desk", "Under Desk Lamp", 20, "USD")], "other")
    assert own_shop.search("手机 uner 3000").corrected == "手机 under 3000"


def test_a_common_word_is_not_corrected_into_a_rare_one(own_shop):
    tablets = [item(f"pad{n}", f"ipad pro {n}000 tablet", 500, "USD") for n in range(1, 16)]
    own_shop.stock([*tablets, item("beer", "ipa pro coaster", 2, "USD")], "other")
    assert own_shop.search("ipad pro coaster").corrected is None
