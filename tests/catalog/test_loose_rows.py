from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.errors import UserError
from catalog.loose_rows import Conventions, decimal_mark_of, row_from
from catalog.rows import Row


@pytest.mark.parametrize(
    ("fields", "amount", "currency"),
    [
        ({"price": 19.99}, "19.99", None),
        ({"price": Decimal("1.299")}, "1.299", None),
        ({"price": "¥4,999"}, "4999", "CNY"),
        ({"price": "1.299,50 €"}, "1299.5", "EUR"),
        ({"price": "1,299", "currency": "usd"}, "1299", "USD"),
        ({"price": "$5", "currency": "CAD"}, "5", "CAD"),
        ({"price": "1.2995E+03"}, "1299.5", None),
        ({"price": {"value": "15.00", "currency": "GBP"}}, "15", "GBP"),
        ({"Price (USD)": "12.50"}, "12.5", "USD"),
        ({"price_eur": 3}, "3", "EUR"),
        ({"價格（萬元）": "1.5"}, "15000", "CNY"),
        ({"价格（万元）": "1.5"}, "15000", "CNY"),
        ({"Price (net)": 10, "Price": 12}, "12", None),
        ({"price": "20 USD", "sale_price": "0"}, "20", "USD"),
        (
            {"price": 20, "sale_price": 15, "sale_price_effective_date": "2001-01-01/2001-02-01"},
            "20",
            None,
        ),
    ],
)
def test_prices(fields, amount, currency):
    row = row_from({"name": "Kettle", **fields})
    assert (row.price, row.currency) == (Decimal(amount), currency)


def test_a_sale_price_makes_the_usual_one_the_list_price():
    row = row_from({"title": "Kettle", "price": "20 USD", "sale_price": "15 USD"})
    assert (row.price, row.list_price) == (15, 20)


def test_an_unclear_price_is_settled_by_the_feed_or_refused():
    record = {"name": "Kettle", "price": "1.299"}
    with pytest.raises(UserError, match="--decimal"):
        row_from(record)
    assert decimal_mark_of([record, {"价格": "19,99"}]) == ","
    assert row_from(record, Conventions(decimal_mark=",")).price == 1299
    assert row_from(record, Conventions(decimal_mark=".")).price == Decimal("1.299")


def test_a_failed_formula_is_no_value():
    notes = []
    row = row_from({"name": "Kettle", "price": "#DIV/0!", "Colour": "#N/A"}, note=notes.append)
    assert (row, len(notes)) == (Row(name="Kettle"), 2)
    with pytest.raises(UserError, match="the sku is #REF!"):
        row_from({"name": "Kettle", "sku": "#REF!"})


def test_words_in_place_of_a_price_cost_only_the_price():
    notes = []
    for words in ("面议", "N/A", "ring the shop"):
        assert row_from({"name": "Kettle", "price": words}, note=notes.append).price is None
    assert notes == ["kept without its price: 'ring the shop' is no amount"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("In Stock", "in_stock"),
        ("https://schema.org/PreOrder", "preorder"),
        ("缺貨", "out_of_stock"),
        (0, "out_of_stock"),
        ("12件", "in_stock"),
        (False, "out_of_stock"),
    ],
)
def test_availability(value, expected):
    assert row_from({"name": "Kettle", "stock": value}).availability == expected


def test_what_is_no_field_is_kept_as_a_spec():
    record = {"Title": "Kettle", "SKU": 7, "ID": 1, "rating": "IP68", "size": {"cm": [1, 2]}}
    specs = {"ID": "1", "rating": "IP68", "size cm": "1, 2"}
    assert row_from(record) == Row(name="Kettle", sku="7", specs=specs)


def test_a_gtin_that_was_a_number_gets_its_zeros_back():
    assert row_from({"name": "Kettle", "upc": 12345678905}).gtin == "012345678905"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": None}, "no name"),
        ({"name": {"a": 1}}, "not text"),
        ({"price": -5}, "not a price"),
        ({"price": "-5"}, "not a price"),
        ({"price": float("nan")}, "not a price"),
        ({"price": True}, "not a price"),
        ({"price": "5 USD", "currency": "EUR"}, "in USD, not in EUR"),
        ({"currency": "shells"}, "not a currency"),
        ({"sku": "4.00638E+12"}, "spreadsheet has rounded"),
    ],
)
def test_a_bad_row_names_its_cause(fields, cause):
    with pytest.raises(UserError, match=cause):
        row_from({"name": "Kettle", **fields})


def test_a_barcode_that_a_spreadsheet_rounded_costs_only_itself():
    notes = []
    row = row_from({"name": "Kettle", "条形码": "6.94249E+12"}, note=notes.append)
    assert row == Row(name="Kettle") and "rounded the gtin" in notes[0]


KEYS = st.sampled_from([*Row.__struct_fields__, "sale_price", "价格(万元)", "value", "x"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_any_record_gives_a_row_or_a_message(fields):
    with suppress(UserError):
        assert row_from({"name": "Kettle", **fields}).name
