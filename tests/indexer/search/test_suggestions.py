import pytest


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("iph", "Apple iPhone 13"),
        ("iphone 1", "Apple iPhone 13"),
        ("x100 p", "vivo X100 Pro"),
        ("mini", "Apple iPhone 13 mini"),
        ("bos", "Bose"),
        ("grid", "Griddles"),
        ("电饭", "电饭煲"),
        ("dianf", "电饭煲"),
        ("dfb", "电饭煲"),
        ("rongy", "荣耀Magic6"),
        ("iphoen 13 mi", "Apple iPhone 13 mini"),
        ("容耀", "荣耀Magic7"),
    ],
)
def test_what_is_being_typed_is_completed(shop, typed, expected):
    suggestions = shop.suggestions(typed)
    assert expected in suggestions[:3]
    assert all(shop.search(text, correct=False).total for text in suggestions)


def test_models_come_before_accessories_and_ten_at_most(shop):
    assert shop.suggestions("iphone 13")[:3] == [
        "Apple iPhone 13",
        "Apple iPhone 13 mini",
        "Apple iPhone 13 Pro Max",
    ]
    assert len(shop.suggestions("1")) == 10
    assert shop.suggestions("zzzzqqq") == shop.suggestions(" ( ") == []


def test_what_is_blocked_is_not_suggested(own_shop):
    own_shop.rule("block_term", "bose")
    assert own_shop.suggestions("bos") == []
