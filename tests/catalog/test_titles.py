import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.home import Home
from catalog.text import aligned, atoms, fold, spans


@pytest.fixture(scope="module")
def titles(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("titles")).titles


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ｎｏｖａ１２Pro+", "nova 12 pro +"),
        ("12GB+256GB", "12 gb 256 gb"),
        ("筆記本 Café™ 6.7″", "笔 记 本 cafe 6.7"),
        ("zero\u200bwidth", "zerowidth"),
    ],
)
def test_atoms(text, expected):
    assert atoms(text) == expected.split()


@given(st.text(st.characters() | st.sampled_from("ﬁß㎡\u200b華é+1")))
def test_places_survive_folding(text):
    written, folded = aligned(text)
    assert len(written) == len(folded)
    assert [span.atom for span in spans(text)] == atoms(text)
    assert all(span.atom in fold(text[span.start : span.end]) for span in spans(text))


@pytest.mark.parametrize(
    ("name", "brand", "key"),
    [
        ("HUAWEI Nova 12 Pro(12GB/512GB)", "huawei", "nova12pro"),
        ("【新品】华为nova12Pro 12+512G 曜金黑 手机", "huawei", "nova12pro"),
        ("Xiaomi Redmi Note 13 Pro Plus 256GB Black Unlocked Phone", "redmi", "note13pro+"),
        ("iPhone 12 mini 64GB", "apple", "iphone12mini"),
    ],
)
def test_a_title_gives_its_brand_and_model(titles, name, brand, key):
    title = titles.read(name)
    assert (title.brand, title.key, title.is_accessory) == (brand, key, False)


@pytest.mark.parametrize(
    ("name", "is_accessory"),
    [
        ("Leather Case for Galaxy S22", True),
        ("Slim Laptop Cooler", True),
        ("Surface Laptop Studio", False),
        ("Nokia Phone Unlocked", False),
        ("Doohickey for Pixel 7", True),
        ("适用于荣耀90 防摔神器", True),
        ("安卓智能手机 OTG 手机数据线 转换", True),
        ("Wireless Earbuds with Charging Case", False),
        ("Stand Mixer 5 qt", False),
        ("Dog Food for Puppies", False),
        ("荣耀90 5G手机 大电池 送手机壳", False),
        ("海尔洗碗机 嵌入式13套", False),
    ],
)
def test_accessories_are_told_by_the_shape_of_a_title(titles, name, is_accessory):
    assert titles.read(name).is_accessory == is_accessory
