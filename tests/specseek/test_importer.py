import csv
import io
import json

import openpyxl
import pytest

from catalog import sites
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import all_details
from specseek.feeds import exporter, importer
from specseek.feeds.feed import Feed
from specseek.feeds.importer import Importer, ImportOptions
from tests.offers import as_row


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def kettles(numbers, price=10):
    return lines(*({"sku": f"K{n}", "name": f"Kettle {n}", "price": price} for n in numbers))


def load(home, data, source="shop", **options):
    remarks = {}
    run = Importer(home, ImportOptions(source, **options), remarks.__setitem__, lambda _: None).run
    return run(Feed(io.BytesIO(data), "feed")), remarks


def offers(home):
    details = all_details(home, home.database.held())
    return {(offer.source, offer.sku): offer for detail in details for offer in detail.offers}


def exported(home, form):
    products = exporter.products_of(all_details(home, home.database.held()), None)
    exporter.WRITERS[form](products, stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(importer, "BATCH_ROWS", 3)


def test_bad_rows_are_reported_and_the_rest_kept(home):
    tally, remarks = load(home, kettles([1]) + b'{"price": 1}\n[]\n' + kettles([2]))
    assert (tally.added, tally.bad) == (2, 2)
    assert remarks == {2: "no name", 3: "not an object with fields"}


def test_importing_twice_changes_nothing_even_with_a_repeated_row(home):
    data = kettles(range(7)) + kettles([0], price=99) + lines({"name": "Cup"}, {"name": "Mug"})
    _, remarks = load(home, data)
    again, _ = load(home, data)
    assert list(remarks) == [8]
    assert (again.added, again.changed, again.unchanged) == (0, 0, 9)
    assert [point.price for point in offers(home)["shop", "K0"].history] == [10]


def test_a_dry_run_counts_and_stores_nothing(home):
    load(home, kettles([1]), "other", dry_run=True)
    assert sites.all_sites(home.database.held()) == []
    load(home, kettles(range(4)))
    before = offers(home)
    tally, _ = load(home, kettles([0, 1]) + kettles([2, 9], 5), dry_run=True, replace=True)
    assert (tally.added, tally.changed, tally.unchanged, tally.retired) == (1, 1, 2, 1)
    assert offers(home) == before


def test_replace_retires_only_what_this_source_no_longer_lists(home):
    load(home, kettles(range(5)))
    load(home, kettles([4]), "other")
    tally, _ = load(home, kettles(range(3)) + kettles([3], price=-1), replace=True)
    assert tally.retired == 1
    assert set(offers(home)) == {("other", "K4"), *(("shop", f"K{n}") for n in range(4))}


def test_replace_refuses_a_shrunken_feed_unless_forced(home):
    load(home, kettles(range(12)))
    with pytest.raises(UserError, match="has shrunk"):
        load(home, kettles([0], price=1), replace=True)
    assert [offer.price for offer in offers(home).values()] == [10] * 12
    assert load(home, kettles([0]), replace=True, force=True)[0].retired == 11


def test_replace_retires_nothing_for_a_file_that_is_cut_short(home):
    load(home, kettles(range(4)))
    tally, _ = load(home, kettles(range(3))[:-9], replace=True)
    assert "nothing was retired" in tally.fault
    assert len(offers(home)) == 4


AWKWARD = [
    {"sku": "=1+1", "name": "@SUM(A1)", "brand": "'quoted", "mpn": "-7", "category": "+A > B"},
    {"sku": "007", "name": "华为 Mate 70 12GB+512GB", "gtin": "0012345678905", "price": 5499.5},
    {"sku": "2", "name": "Total", "price": 1.255, "currency": "KWD", "rating": 4.125},
    {"sku": "3", "name": 'A;=B "C"', "description": "one\r\ntwo _x000A_ " + "长 😀" * 12_000},
    {"sku": "4", "name": "Tap", "specs": {"price": "=2", "名称": "x"}, "availability": "preorder"},
]


@pytest.mark.parametrize("form", exporter.WRITERS)
def test_an_export_imports_back_whole(home, tmp_path, form, monkeypatch):
    monkeypatch.setattr(exporter, "MOST_SHEET_ROWS", 6)
    load(home, lines(*AWKWARD))
    load(home, lines(AWKWARD[1]), "商店")
    with Home(tmp_path / "second") as second:
        tally, remarks = load(second, exported(home, form), None)
        assert (tally.good, remarks) == (6, {})
        rows = [{key: as_row(o) for key, o in offers(each).items()} for each in (home, second)]
        assert rows[0] == rows[1]


def test_no_exported_cell_can_run_as_a_formula(home):
    load(home, lines(*AWKWARD))
    text = exported(home, "csv").decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    sheet = openpyxl.load_workbook(io.BytesIO(exported(home, "xlsx"))).active
    cells += [cell for row in sheet.values for cell in row if isinstance(cell, str)]
    assert cells.count("'=1+1") == cells.count("007") == 2
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_rows_that_name_no_source_need_one(home):
    with pytest.raises(UserError, match="--source"):
        load(home, kettles([1]), None)
