"""The spider under Scrapy itself, and with Chromium."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.crawler.crawls.shop import Answer, page


def test_scrapy_crawl_stores_a_site_and_feeds_its_rows(shop, operator, tmp_path, pytestconfig):
    stock = shop.stock(3)
    feed = tmp_path / "rows.jsonl"
    command = [sys.executable, "-m", "scrapy", "crawl", "site", "-a", "site=shop", "-O", feed]
    command += ["-a", "_job=1f", "-a", "_version=1"]  # as Scrapyd does
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert operator.prices() == stock
    assert {json.loads(line)["name"] for line in feed.read_text().splitlines()} == stock.keys()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_javascript_shop_is_rendered_within_scope(shop, operator, elsewhere, specseek):
    script = f"""
        fetch("{elsewhere.url}/fetched").catch(() => {{}});
        fetch("/private/data").catch(() => {{}});
        fetch("/hop").catch(() => {{}});
        new Image().src = "{elsewhere.url}/image";
        new WebSocket("{elsewhere.url.replace("http", "ws")}/socket");
        fetch("/api" + location.pathname).then(r => r.text()).then(html => {{
            document.body.innerHTML = html;
        }});"""
    shell = page(
        "Loading", f'<iframe src="{elsewhere.url}/"></iframe><script src="/app.js"></script>'
    )
    offer = '<h1>Copper Kettle</h1><p class="price">$%d.00</p><button>Add to cart</button>'
    shop.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/": shell,
        "/item/1": shell,
        "/hop": Answer(302, headers=(("Location", f"{elsewhere.url}/hopped"),)),
        "/app.js": Answer(body=script, headers=(("Content-Type", "text/javascript"),)),
        "/api/": '<a href="/item/1">Copper Kettle</a>',
    }
    operator.set_options(render=True)
    for price in (25, 20):
        shop.pages["/api/item/1"] = offer % price
        specseek("crawl", "--incremental")
        assert operator.prices() == {"Copper Kettle": price}
    assert not elsewhere.asked and "/private/data" not in shop.paths()
