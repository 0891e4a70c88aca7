import math
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.text import fold
from catalog.units import Scale, parse_date

GRAMS = {"g": 1, "kg": 1000, "克": 1, "公斤": 1000}
WEIGHT = Scale(GRAMS, 0, math.inf)
FULL_WIDTH = str.maketrans("0123456789.,gk", "０１２３４５６７８９．，ｇｋ")


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("187g", [187]),
        ("约187.5克", [187.5]),
        ("1,2 kg", [1200]),
        ("1,250 g", [1250]),
        ("1.250,5 g", [1250.5]),
        ("1 250 g", [1250]),
        ("189 / 199 g", [189, 199]),
        ("180 g (glass), 0.2 kg (steel)", [180, 200]),
        ("80 g/m2", []),
        ("80 gsm", []),
        ("187", []),
        ("v1.2.3 g", []),
    ],
)
def test_amounts(text, amounts):
    assert WEIGHT.amounts(text) == amounts


def test_the_range_tells_a_grouping_point_from_a_decimal_one():
    assert Scale({"mah": 1}, 50, 30000).amounts("5.000 mah") == [5000]
    assert WEIGHT.amounts("5.000 kg") == [5000]


def test_falling_units_add_up_but_alternatives_do_not():
    imperial = Scale({"lb": 16, "oz": 1}, 0, math.inf)
    assert imperial.total("1 lb 4 oz") == [20]
    assert imperial.total("1 lb (16 oz)") == [16, 16]


@given(
    st.integers(1, 99_999_999),
    st.sampled_from(list(GRAMS)),
    st.sampled_from(["{:.2f}", "{:,.2f}"]),
    st.sampled_from(["", " "]),
    st.sampled_from(["{}", "about {} in all", "重量：{}（含电池）"]),
    st.booleans(),
    st.booleans(),
)
def test_an_amount_reads_back_however_it_is_written(cents, unit, form, gap, frame, comma, wide):
    number = form.format(cents / 100)
    if comma:
        number = number.translate(str.maketrans(".,", ",."))
    text = frame.format(number + gap + unit)
    found = WEIGHT.amounts(fold(text.translate(FULL_WIDTH) if wide else text))
    assert found == [pytest.approx(cents / 100 * GRAMS[unit])]


@given(st.text("0123456789.,/ -gk克公斤", max_size=40) | st.text(max_size=40))
def test_any_text_gives_only_amounts_in_range(text):
    scale = Scale(GRAMS, 10, 3000)
    assert all(10 <= amount <= 3000 for amount in scale.amounts(text) + scale.total(text))


@given(
    st.dates(date(1990, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y年%m月%d日", "%Y, %B %d", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]),
)
def test_a_date_reads_back(day, form):
    assert parse_date(fold(day.strftime(form))) == day.isoformat()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2019, q3", "2019"),
        ("2023年2季度", "2023"),
        ("2024年,7月", "2024-07"),
        ("march 2021", "2021-03"),
        ("2023-02-30", "2023-02"),
        ("03/04/2024", "2024"),
        ("2008. released 2009, march", "2008"),
        ("soon", None),
    ],
)
def test_a_date_is_only_as_precise_as_stated(text, expected):
    assert parse_date(text) == expected
