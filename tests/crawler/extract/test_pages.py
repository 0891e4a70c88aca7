"""Whole pages. To cover a site's fault, add a folder to `saved` with the page and its product."""

import json
from pathlib import Path

import msgspec
import pytest

from crawler.extract import Page, decode, extract, join_pages

SAVED = Path(__file__).with_name("saved")


def read(name):
    expected = json.loads((SAVED / name / "expected.json").read_text("utf-8"))
    return Page(expected["url"], decode((SAVED / name / "page.html").read_bytes())), expected


@pytest.mark.parametrize("name", sorted(each.parent.name for each in SAVED.glob("*/expected.json")))
def test_saved_page(name):
    page, expected = read(name)
    source = page.tree.html
    found = extract(page)
    assert msgspec.to_builtins(found.products) == [{"url": page.url, **expected["product"]}]
    assert (found.spec_page, found.spec_page_of) == (
        expected["spec_page"],
        expected["spec_page_of"],
    )
    assert found.origins.keys() == expected["product"].keys() - {"spec_sections"}
    assert page.tree.html == source


def test_two_pages_make_one_product():
    joined = join_pages(extract(read("phone-overview")[0]), extract(read("phone-specs")[0]))
    [row] = joined.products
    assert (row.url, row.price, row.brand) == ("https://db.example/mobile/ys/31.html", 2399, "远山")
    assert row.specs["电池容量"] == "5000mAh（典型值）"
    assert row.specs["屏幕尺寸"] == "6.7英寸"
    assert joined.origins["brand"].startswith("spec page")


def test_a_picture_tab_is_not_a_second_product():
    html = read("phone-overview")[0].html.replace(' class="current"', "")
    found = extract(Page("https://db.example/mobile/ys/31_pic.html", html))
    assert found.products == []
    assert "31.html" in found.reason


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ("", {}),
        ('<meta charset="gb2312">', {}),
        ("", {"content_type": "text/html; charset=utf-8", "encoding": "gbk"}),
    ],
)
def test_decodes_gbk(declared, told):
    heading = "<h1>远山旗舰手机，超长续航，现货发售</h1>"
    html = f"<html><head>{declared}</head><body>{heading}</body></html>"
    assert decode(html.encode("gbk"), **told) == html
