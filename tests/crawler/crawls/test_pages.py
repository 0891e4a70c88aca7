"""What is kept with a product page: second pages, documents, snapshots and ranking signals."""

from io import BytesIO

import docx
import numpy as np
import pytest

from catalog import clock, pages
from catalog.rows import Row
from crawler.authority import DAMPING, Edges, pagerank
from crawler.stuffing import stuffing
from tests.crawler.crawls.shop import Answer, links, listing, page, product


def overview():
    tabs = f'<ul><li class="current">综述</li>{links(["31_detail.html"], "参数")}</ul>'
    return page("远山 K3", f'<span class="price">参考价格：￥2399</span>{tabs}')


def spec_page(battery=5000):
    specs = {"品牌": "远山", "CPU型号": "青石 9", "电池容量": f"{battery}mAh", "重量": "190g"}
    rows = "".join(f"<tr><th>{label}</th><td>{text}</td></tr>" for label, text in specs.items())
    tabs = '<ul><li><a href="31.html">综述</a></li><li><span>参数</span></li></ul>'
    return page("远山 K3参数", f"{tabs}<table>{rows}</table>")


def found(operator, query):
    return [card.name for card in operator.search(query)]


@pytest.mark.parametrize("linked", [["31.html"], ["31_detail.html"], ["31_detail.html", "31.html"]])
def test_a_product_with_a_spec_page_is_one_product(shop, operator, linked):
    shop.pages = {"/": listing(linked), "/31.html": overview(), "/31_detail.html": spec_page()}
    for answer, battery in ((spec_page(), 5000), (spec_page(6000), 6000), (Answer(500), 6000)):
        shop.pages["/31_detail.html"] = answer
        operator.crawl("incremental")
        [offer] = operator.offers()
        assert (offer.url, offer.price) == (f"{shop.url}/31.html", 2399)
        assert offer.specs["电池容量"] == f"{battery}mAh"


def test_a_spec_page_with_no_product_page_stands_alone(shop, operator):
    shop.pages = {"/": listing(["31_detail.html"]), "/31_detail.html": spec_page()}
    operator.crawl()
    [offer] = operator.offers()
    assert offer.specs["重量"] == "190g"


def test_documents_are_searchable_with_their_product_if_asked_for(shop, operator):
    manual, file = docx.Document(), BytesIO()
    manual.add_paragraph("Descale with citric acid.")
    manual.save(file)
    shop.stock(2)
    shop.pages["/item/1"] = product("Kettle 1", body=links(["/manual.docx", "/bad.pdf"], "Manual"))
    shop.pages |= {"/manual.docx": file.getvalue(), "/bad.pdf": "%PDF-1.4 and no more"}
    operator.crawl()
    assert "/manual.docx" not in shop.paths()
    operator.set_options(documents=True)
    assert operator.crawl().stats["errors"] == {"unreadable": 1}
    assert found(operator, "citric") == ["Kettle 1"]


def test_snapshots_are_kept_within_their_retention(shop, operator, let_pass):
    def snapshot(path):
        return pages.snapshot(operator.home.database.held(), operator.page(path).id)

    shop.stock(4)
    operator.crawl()
    source = shop.pages.pop("/item/1")
    assert snapshot("/item/1")[1:3] == (source, len(source))
    assert snapshot("/") is None
    let_pass(91 * clock.DAY)
    operator.crawl()
    assert snapshot("/item/0") and not snapshot("/item/1")


@pytest.mark.usefixtures("each_database")
def test_reextract_applies_new_rules_without_fetching(shop, operator, specseek):
    shop.pages = {
        "/": listing(["31.html", "/pan"]),
        "/31.html": overview(),
        "/31_detail.html": spec_page(),
        "/pan": product("Pan", body="<i>Brightpot</i>"),
    }
    operator.crawl()
    shop.asked.clear()
    operator.change(rules='[fields]\nbrand = "i"')
    assert "2 pages read; 0 added" in specseek("reextract").stderr
    assert not shop.asked
    offers = {offer.name: offer for offer in operator.offers()}
    assert offers["Pan"].brand == "Brightpot"
    assert offers["远山 K3"].specs["电池容量"] == "5000mAh"


def test_links_anchors_and_stuffing_reach_ranking(shop, operator):
    names = ["Amber", "Birch", "Cedar", "Delta", "Ember"]
    praise = '<a href="/item/3">whistling favourite</a>'
    for n, name in enumerate(names):
        text = "cheap kettle best kettle buy kettle " * 20 if n == 0 else "A steel kettle."
        shop.pages[f"/item/{n}"] = product(f"{name} Kettle", body=praise, description=text)
    shop.pages["/"] = page("Shop", links(shop.pages, "Details"))
    operator.crawl()
    assert operator.page("/item/3").authority > operator.page("/item/2").authority
    ranked = found(operator, "kettle")
    assert (ranked[0], ranked[-1]) == ("Delta Kettle", "Amber Kettle")
    assert "Delta Kettle" in found(operator, "whistling")
    assert operator.page("/item/2").anchors == ""


@pytest.mark.parametrize(
    ("name", "is_stuffed"),
    [
        ("Phone case phone cover phone shell phone bag phone holder", True),
        ("手机壳手机套手机膜手机包手机手机手机", True),
        ("华为 Mate 70 手机壳 华为手机保护套 防摔", False),
        ("Tora! Tora! Tora!", False),
    ],
)
def test_stuffed_names(name, is_stuffed):
    assert (stuffing(Row(name=name)) > 0) == is_stuffed


def test_pagerank_agrees_with_a_dense_solution_when_pages_dangle():
    nodes = 30
    matrix = np.random.default_rng(1).random((nodes, nodes)) < 0.1
    matrix[:5] = False
    degrees = matrix.sum(axis=1)
    edges = Edges(np.arange(nodes), degrees, np.nonzero(matrix)[1].astype(np.int32))
    steps = np.where(degrees[:, None], matrix / np.maximum(degrees, 1)[:, None], 1 / nodes)
    jump = np.full(nodes, (1 - DAMPING) / nodes)
    expected = np.linalg.solve(np.eye(nodes) - DAMPING * steps.T, jump)
    assert pagerank(nodes, [edges]) == pytest.approx(expected, abs=1e-5)
