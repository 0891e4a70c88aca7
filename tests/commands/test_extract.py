import functools
import gzip
import http.server
import json
import threading

import pytest

PAGE = """<html><head><title>星河 X1 手机</title></head><body><h1>星河 X1 手机 (12GB+256GB)</h1>
<p class="price">￥2,999</p><button>加入购物车</button><p id="member">会员 ￥2,899.50</p>
<table><tr><th>电池容量</th><td>5000mAh纠错</td></tr><tr><th>重量</th><td>190g</td></tr>
<tr><th>屏幕尺寸</th><td>6.7英寸</td></tr></table></body></html>"""
URL = "https://shop.example/p/1"


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "page.html"
    path.write_text(PAGE, encoding="utf-8")
    return path


def test_a_file_shows_its_product_attributes_and_origins(specseek, page, tmp_path):
    shown = json.loads(specseek("extract", page, "--url", URL).stdout)
    [product] = shown["products"]
    assert (shown["url"], product["price"], product["currency"]) == (URL, 2999, "CNY")
    assert product["specs"]["电池容量"] == "5000mAh"
    assert product["attributes"].items() >= {"ram_gb": 12, "battery_mah": 5000}.items()
    assert {"name", "price"} <= shown["origins"].keys()
    assert not list((tmp_path / "home").glob("*.db"))


def test_rules_set_the_encoding_and_a_field(specseek, tmp_path):
    page, rules = tmp_path / "gbk.html.gz", tmp_path / "rules.toml"
    page.write_bytes(
        gzip.compress(PAGE.replace("<head>", "<head><meta charset=big5>").encode("gbk"))
    )
    rules.write_text('encoding = "gbk"\n[fields]\nprice = "#member"')
    [product] = json.loads(specseek("extract", page, "--rules", rules).stdout)["products"]
    assert (product["name"][:2], product["price"]) == ("星河", 2899.5)


def test_a_batch_answers_every_line_in_order(specseek, page, tmp_path):
    (tmp_path / "noise.bin").write_bytes(bytes(range(32)) * 50)
    lines = [
        json.dumps({"file": name, "url": f"{URL}/{name}"})
        for name in ("gone", "noise.bin", "page.html")
    ]
    batch = tmp_path / "batch.jsonl"
    batch.write_text("\n".join(["{broken", *lines, ""]))
    done = specseek("extract", "--batch", batch)
    broken, gone, noise, good = map(json.loads, done.stdout.splitlines())
    assert [len(each["products"]) for each in (broken, gone, noise, good)] == [0, 0, 0, 1]
    assert "line 1" in broken["error"]
    assert "line 2" in done.stderr
    assert "binary" in noise["reason"]
    assert good["url"] == f"{URL}/page.html"


def test_an_address_is_fetched_with_its_spec_page(specseek, tmp_path):
    folder = tmp_path / "site" / "mobile" / "star"
    folder.mkdir(parents=True)
    (folder / "7.html").write_text(
        "<html><body><h1>星河 X1</h1>￥2999</body></html>", encoding="gbk"
    )
    (folder / "7_detail.html").write_text(PAGE, encoding="gbk")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/mobile/star/7.html"
        try:
            done = specseek("extract", url, "--rules", "pconline")
        finally:
            server.shutdown()
    [product] = json.loads(done.stdout)["products"]
    assert (product["name"], product["attributes"]["weight_g"]) == ("星河 X1", 190)


def test_bad_input_names_the_cause(specseek, page):
    assert "No such file" in specseek("extract", "missing.html", status=1).stderr
    assert "pconline" in specseek("extract", page, "--rules", "missing", status=1).stderr
    assert "--batch" in specseek("extract", status=2).stderr
