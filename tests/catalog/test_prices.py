from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given
from hypothesis import strategies as st

from catalog.prices import Price, parse_machine_price, parse_price


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$1,299.50", "1299.5", "USD"),
        ("2.499,00 €", "2499", "EUR"),
        ("1\u202f049,95 zł", "1049.95", "PLN"),
        ("CHF 1'250.-", "1250", "CHF"),
        ("₹1,29,999", "129999", "INR"),
        ("Rp 799.000", "799000", "IDR"),
        ("KWD 12.500", "12.5", "KWD"),
        ("19€90", "19.9", "EUR"),
        ("￥３２９９起", "3299", "CNY"),
        ("2.35万元", "23500", "CNY"),
        ("1万2", "12000", None),
        ("12.98-18.98万元", "129800", "CNY"),
        ("NT$ 8,990", "8990", "TWD"),
        ("$25 CAD", "25", "CAD"),
        ("١٢٥ ر.س", "125", "SAR"),
        ("About 400 EUR", "400", "EUR"),
        ("Pixel 9 $799", "799", "USD"),
        ("AMD 7800X3D $349", "349", "USD"),
        ("24期免息 ¥6,499", "6499", "CNY"),
        ("满200减30 到手¥169", "169", "CNY"),
        ("定金¥100 预售价¥2599", "2599", "CNY"),
        ("Save $20! Now $79", "79", "USD"),
        ("Was £120 Now £60", "60", "GBP"),
        ("10x de R$ 99,90 ou R$ 949,00", "949", "BRL"),
        ("$33/mo or $799", "799", "USD"),
        ("£6.95 - £9.95", "6.95", "GBP"),
        ("1999", "1999", None),
        ("Free", "0", None),
    ],
)
def test_reads_prices_as_people_write_them(text, amount, currency):
    assert parse_price(text) == Price(Decimal(amount), currency)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "暂无报价",
        "Free shipping",
        "40% off",
        "$10 off",
        "12期免息",
        "运费 ¥8",
        "31.12.2024",
        "9" * 99,
    ],
)
def test_no_price_is_an_answer(text):
    assert parse_price(text) is None


@pytest.mark.parametrize(
    ("text", "known", "currency"),
    [
        ("¥980", {"language": "ja"}, "JPY"),
        ("980元", {"language": "zh-TW"}, "TWD"),
        ("$980", {"language": "en-AU"}, "AUD"),
        ("$980", {"currency_hint": "CAD"}, "CAD"),
        ("€980", {"currency_hint": "USD"}, "EUR"),
        ("980", {"currency_hint": "£"}, "GBP"),
        ("980 kr", {"language": "nb"}, "NOK"),
        ("980 kr", {}, None),
        ("980 Ft", {"language": "hu"}, "HUF"),
        ("$980", {"language": "no such language"}, "USD"),
    ],
)
def test_the_site_settles_shared_signs(text, known, currency):
    assert parse_price(text, **known) == Price(Decimal(980), currency)


def test_a_point_in_markup_is_a_decimal_point():
    assert parse_machine_price("649.000").amount == 649
    assert parse_machine_price(19.99).amount == Decimal("19.99")
    assert parse_machine_price("1.299,00 €") == Price(Decimal(1299), "EUR")
    assert [parse_machine_price(each) for each in (True, None, float("nan"), -5, [1])] == [None] * 5


@given(
    cents=st.integers(1, 10**10),
    place=st.sampled_from(
        [
            *[("en_US", "USD"), ("en_GB", "GBP"), ("en_IN", "INR"), ("de_DE", "EUR")],
            *[("fr_FR", "EUR"), ("de_CH", "CHF"), ("pt_BR", "BRL"), ("ru_RU", "RUB")],
            *[("zh_CN", "CNY"), ("sv_SE", "SEK"), ("tr_TR", "TRY"), ("pl_PL", "PLN")],
        ]
    ),
    wording=st.sampled_from(["{}", "Price: {}", "3 offers from {}", "12期免息 {}", "{} (-15%)"]),
)
def test_reads_back_what_a_locale_prints(cents, place, wording):
    locale, currency = place
    amount = Decimal(cents) / 100
    text = wording.format(format_currency(amount, currency, locale=locale))
    assert parse_price(text, language=locale) == Price(amount, currency)


@given(st.text() | st.text("0123456789.,'- $€万千kx%元İ１٣²"))
def test_any_text_gives_a_sound_price_or_none(text):
    price = parse_price(text)
    assert price is None or (price.amount.is_finite() and price.amount >= 0)
