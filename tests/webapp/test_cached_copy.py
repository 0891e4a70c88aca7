import pytest
from flask import Response
from playwright.sync_api import expect

from catalog import pages
from catalog.clock import now
from catalog.sites import source_named
from catalog.store import retire_pages, store_rows
from indexer.engines import open_engine
from indexer.sync import sync

SOURCE = """<html><head><meta http-equiv=refresh content="0;url=REMOTE/refresh">
<base href="REMOTE/">
<link rel=stylesheet href="REMOTE/sheet"><link rel=preconnect href="REMOTE"><title>Tab</title>
<style>@import "REMOTE/import"; h1 {color: rgb(1, 2, 3); background: u\\72l(REMOTE/escaped)}</style>
<script>document.write("script ran"); fetch("REMOTE/fetch")</script></head>
<body onload="document.write('script ran')" background="REMOTE/background"><h1>蓝色水壶</h1>
<img src="REMOTE/img" srcset="REMOTE/srcset 1x"><iframe src="REMOTE/frame"></iframe>
<p style="background: url(REMOTE/style)"><a href="REMOTE/link">Buy</a><video poster="REMOTE/poster">
</video><svg><image href="REMOTE/svg"/></svg><form action="REMOTE/form"><input type=password></form>
"""


@pytest.fixture
def crawled(own_client, shop):
    """Stores a page with one offer. Returns a client, the copy's path and a way to retire it."""
    home, client = own_client()

    def crawl(html):
        with home.database.writing() as connection:
            site = source_named(connection, "North").id
            pages.add(connection, [pages.PageRecord(0, site, 1, "https://n.example/")])
            page = pages.by_key(connection, site, [1])[1].id
            if html:
                pages.save_snapshots(connection, {page: pages.Source.of("", html)}, now())
            store_rows(home, connection, site, [shop.offer("Blue kettle", 30)], page_id=page)
        sync(home, open_engine(home))
        (hit,) = client.get("/api/search").json["hits"]

        def retire():
            with home.database.writing() as connection:
                retire_pages(home, connection, [page])

        return client, f"/products/{hit['id']}/cached/{hit['offers'][0]['id']}", retire

    return crawl


def test_a_copy_runs_no_script_and_loads_nothing(crawled, serve, open_page):
    fetched = []

    def remote(environ, start_response):
        fetched.append(environ["PATH_INFO"])
        return Response()(environ, start_response)

    client, path, _ = crawled(SOURCE.replace("REMOTE", serve(remote)))
    page = open_page(serve(client.application), strict=False)
    page.goto(path.partition("/cached")[0])
    page.get_by_role("link", name="Cached copy").click()
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("蓝色水壶")
    page.goto(f"{path}/page", wait_until="networkidle")
    expect(page.locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
    assert page.locator("script, [href], [src], [onload], form, input, iframe").count() == 0
    assert "script ran" not in page.content() and fetched == []


def test_a_copy_goes_with_its_offer(crawled):
    client, path, retire = crawled("<h1>Kettle</h1>")
    assert "sandbox;" in client.get(f"{path}/page").headers["Content-Security-Policy"]
    retire()
    assert client.get(path).status_code == client.get(f"{path}/page").status_code == 404


def test_a_copy_that_is_no_longer_kept_says_so(crawled):
    client, path, _ = crawled(None)
    response = client.get(path)
    assert response.status_code == 404 and "No copy" in response.text
