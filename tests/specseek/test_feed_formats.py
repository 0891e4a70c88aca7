import gzip
import io
import json
import random
from contextlib import suppress
from decimal import Decimal

import openpyxl
import pytest

from catalog.errors import UserError
from catalog.loose_rows import row_from
from catalog.rows import Row
from specseek.feeds import json_feed
from specseek.feeds.feed import Feed

EXPECTED = [
    Row(name="华为 Mate 70", sku="007", price=Decimal("5499.5"), specs={"颜色": "黑色"}),
    Row(name='Tablet 10", blue', sku="008", price=Decimal(20)),
]
OBJECTS = [
    {"name": "华为 Mate 70", "sku": "007", "price": 5499.5, "颜色": "黑色"},
    {"name": 'Tablet 10", blue', "sku": "008", "price": "20"},
]
CLEAN = 'name,sku,price,颜色\n华为 Mate 70,007,5499.50,黑色\n"Tablet 10"", blue",008,20,\n'
EXCEL = (
    "价目表;;;\r\n;;;\r\n商品名称;货号; 价格 ;颜色\r\n华为 Mate 70;007;5.499,50;黑色\r\n;;;\r\n"
    '"Tablet 10"", blue";="008";20;\r\n合计;;5.519,50;\r\n'
)
TABS = 'TITLE\tID\tPrice\t颜色\n华为 Mate 70\t007\t5499.5\t黑色\nTablet 10", blue\t008\t20\n'
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in OBJECTS)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"]:
            cell.number_format = "000"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SHEET = [["Prices"], [], ["Name", "SKU", "Price", "颜色"], ["华为 Mate 70", 7, 5499.5, "黑色"]]
SHEET += [['Tablet 10", blue', "008", 20]]
FORMS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "gbk": EXCEL.encode("gbk"),
    "utf-16": TABS.encode("utf-16"),
    "gzip": gzip.compress(EXCEL.encode()),
    "lines": LINES.encode(),
    "lines in utf-16": LINES.encode("utf-16"),
    "array": json.dumps(OBJECTS, indent=2).encode("utf-8-sig"),
    "wrapped array": json.dumps({"count": 2, "products": OBJECTS}).encode(),
    "indented objects": "\n".join(json.dumps(each, indent=2) for each in OBJECTS).encode(),
    "xlsx": workbook([["Notes"]], SHEET),
}


def read(data, **options):
    return list(Feed(io.BytesIO(data), "feed", **options).records())


def faults(data):
    return {line: str(record) for line, record in read(data) if isinstance(record, UserError)}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_rows(form):
    assert [row_from(record) for _, record in read(FORMS[form])] == EXPECTED


def test_encoding_can_be_named():
    data = "商品名稱,價格\n手機殼,300\n".encode("big5")
    assert row_from(read(data, encoding="big5")[0][1]).name == "手機殼"
    with pytest.raises(UserError, match="not an encoding"):
        read(data, encoding="base64")


@pytest.mark.parametrize("encoding", ["UTF-8", "GBK"])
def test_a_merchant_feed(encoding):
    feed = f"""<?xml version="1.0" encoding="{encoding}"?>
    <rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
    <item><g:id>007</g:id><title><![CDATA[水壶 & cup]]></title><link>http://shop.example/7</link>
    <g:price>20.00 USD</g:price><g:sale_price>15.00 USD</g:sale_price>
    <g:shipping><g:price>4 USD</g:price></g:shipping><g:availability>in stock</g:availability>
    <g:product_type>Home &gt; Kettles</g:product_type><g:custom_label_0>x</g:custom_label_0>
    <g:product_detail><g:section_name>Power</g:section_name>
    <g:attribute_name>Watts</g:attribute_name><g:attribute_value>900</g:attribute_value>
    </g:product_detail></item></channel></rss>"""
    [(line, record)] = read(feed.encode(encoding))
    assert line == 3
    assert row_from(record) == Row(
        name="水壶 & cup",
        sku="007",
        url="http://shop.example/7",
        category="Home > Kettles",
        price=15,
        list_price=20,
        currency="USD",
        availability="in_stock",
        specs={"Watts": "900"},
        spec_sections={"Watts": "Power"},
    )


def test_a_merchant_table():
    table = (
        "id\ttitle\tprice\tproduct_detail\tcustom_label_0\n"
        '007\tKettle\t20.00 USD\tPower:Watts:900,:Colours:"red, blue"\tx\n'
        "008\tCup\t\tHand made: really\t\n"
    )
    kettle, cup = (row_from(record) for _, record in read(table.encode()))
    assert (kettle.sku, kettle.price, kettle.currency) == ("007", 20, "USD")
    assert kettle.specs == {"Watts": "900", "Colours": "red, blue"}
    assert kettle.spec_sections == {"Watts": "Power"}
    assert cup.specs == {"product_detail": "Hand made: really"}


def test_xml_cannot_pull_in_a_file(tmp_path):
    (tmp_path / "note").write_text("private")
    feed = f"""<!DOCTYPE feed [<!ENTITY e SYSTEM "{(tmp_path / "note").as_uri()}">]>
    <feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Kettle &e;</title></entry></feed>"""
    [(_, record)] = read(feed.encode())
    assert record["title"].startswith("Kettle") and "private" not in record["title"]


def test_a_fault_in_a_table_costs_only_its_line():
    data = b'name,price\n"two\nlines",1\n"open,2\nB,3\nC,1,299\nD,4\n'
    assert list(faults(data)) == [4, 6]
    assert [line for line, record in read(data) if isinstance(record, dict)] == [2, 5, 7]


def test_a_fault_in_json_lines_costs_only_its_line():
    data = b'{"name": "A\n\n{"name": "\xff"}\n{"name": "B", "price": NaN}\n' + b"[" * 100_000
    found = faults(data)
    assert list(found) == [1, 3, 5]
    assert "--encoding" in found[3]


def test_an_array_is_read_across_chunks(monkeypatch):
    monkeypatch.setattr(json_feed, "_CHUNK", 7)
    items = [{"name": f"N{number}"} for number in range(30)]
    assert read(json.dumps(items, indent=1).encode()) == list(
        zip(range(2, 92, 3), items, strict=True)
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"a,b\n1,2\n", "no header"),
        (bytes(range(256)), "no header"),
        (b"name,price,Price\nA,1,2\n", "two columns"),
        (b'[{"name": "A"},\n{"name": }]', "line 2: not valid JSON"),
        (b'[{"name": "A"}', "ends before"),
        (b"<rss><item><title>A & B</title></item></rss>", "not valid XML"),
        (b"<html></html>", "no <item>"),
        (FORMS["gzip"][:-12], "cut short"),
        (FORMS["xlsx"][:500], "cut short"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
        (workbook(SHEET, SHEET), "--sheet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_its_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        read(data)


@pytest.mark.parametrize("form", [*FORMS, "merchant"])
def test_damage_anywhere_gives_rows_or_a_message(form):
    original = FORMS.get(form, b"<rss><item><title>A</title><price>1 EUR</price></item></rss>")
    chance = random.Random(1)
    for _ in range(250):
        at = chance.randrange(len(original))
        data = original[:at] + chance.randbytes(chance.randrange(3)) + original[at + 1 :]
        with suppress(UserError):
            assert all(line > 0 for line, _ in read(data))
