"""The console and the monitoring of a real server, with all its processes."""

import json
import re
import signal
import sys
from urllib.request import Request as Call

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import func, select
from werkzeug import Request, Response

from catalog.tables.admin import searches
from catalog.tokens import create_token
from tests.specseek.conftest import HTTP
from tests.webapp.conftest import browser, open_page, serve  # noqa: F401

PATIENCE_MS = 120_000
STOCK = {"1": ("Brisk kettle", 25), "2": ("Calm kettle", 35), "3": ("Dandy toaster", 45)}


@Request.application
def careless_shop(request):
    """Its markup states the price before a discount, which only the page shows."""
    if request.path == "/":
        links = (f'<a href="/item/{key}">{name}</a>' for key, (name, _) in STOCK.items())
        return Response("".join(links), mimetype="text/html")
    if not (item := STOCK.get(request.path.removeprefix("/item/"))):
        return Response(status=404)
    name, price = item
    offer = {"@type": "Offer", "price": price + 50, "priceCurrency": "USD"}
    markup = json.dumps({"@type": "Product", "name": name, "offers": offer})
    return Response(
        f'<script type="application/ld+json">{markup}</script><h1>{name}</h1>'
        f'<p>${price + 50}</p><p>With the club card: <b class="club">${price}</b></p>',
        mimetype="text/html",
    )


def test_from_login_to_reindex_in_chromium(background, open_page, serve, wait_for, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SPECSEEK_CRAWL_DELAY", "0")
    server = background("serve", "--port", 0, "--workers", 1)
    page = open_page(server.url)
    password = wait_for(lambda: re.search(r"shown only now: (\S+)", server.output))[1]

    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).first.click()

    def sees(selector, text):
        expect(page.locator(selector).first).to_contain_text(text, timeout=PATIENCE_MS)

    def go(name):
        violations = Axe().run(page).response["violations"]
        assert not violations, (page.url, [(v["id"], v["nodes"][0]["html"]) for v in violations])
        page.get_by_role("link", name=name, exact=True).first.click()

    page.goto("/admin")
    page.get_by_label("Password").fill(password)
    press("Log in")
    page.get_by_label("Address").fill(f"{serve(careless_shop)}/item/1")
    press("Preview")
    sees("#fields", "75 USD")
    page.get_by_label("The right value: Price").fill("25")
    press("Learn from these values")
    sees("#fields", "25 USD")
    page.fill("[name=name]", "Careless")
    page.get_by_label("Schedule").fill("6h")
    press("Save and crawl")
    sees("#runs table", "Finished")
    sees("#runs .figure dd", "3")
    assert wait_for(lambda: server.search("toaster"))[0]["price"] == 45

    go("Curation")
    page.get_by_label("Synonym rule").fill("boiler => kettle")
    press("Add")
    wait_for(lambda: len(server.search("boiler")) == 2)
    page.get_by_label("When visitors search for").fill("kettle")
    page.get_by_label("Find the product").fill("toaster")
    press("Find")
    press("Pin", page.locator("#found"))
    sees("#rules", "Dandy toaster")
    wait_for(lambda: server.search("kettle")[0]["name"] == "Dandy toaster")

    go("Index")
    press("Reindex")
    sees("#index table", "Finished")
    go("Reports")
    sees("#top", "boiler")
    go("View the site")
    page.goto("/search?q=boiler")
    sees("main", "Brisk kettle")
    assert server.end(signal.SIGTERM) == 0


def test_workers_share_metrics_and_write_their_logs_before_they_end(
    home, background, wait_for, monkeypatch
):
    monkeypatch.setenv("SPECSEEK_ADMIN_LOG_FORMAT", "json")
    headers = {"Authorization": f"Bearer {create_token(home, 'test', ['push', 'metrics'])}"}
    server = background("serve", "--port", 0, "--workers", 2)

    def call(path, body=None):
        with HTTP.open(Call(server.url + path, body, headers)) as reply:
            return reply.read().decode()

    call("api/push", b'{"source": "feed", "rows": [{"name": "Kettle"}]}')
    wait_for(lambda: server.search(""))
    made = 0

    def both_workers_have_counted():
        nonlocal made
        made += len([call("search?q=kettle") for _ in range(10)])
        files = home.path.glob("metrics/*/histogram_*.db")
        return sum(b'"/search"' in file.read_bytes() for file in files) == 2

    wait_for(both_workers_have_counted)
    if sys.platform == "linux":  # they are forked, and so share its memory
        web = server.part("specseek.web_server")
        assert [worker.cmdline() for worker in web.children()] == [web.cmdline()] * 2
    count = f'specseek_request_seconds_count{{route="/search",status="200"}} {made}.0'
    assert all(count in call("metrics") for _ in range(6))
    call("search?q=kettle")
    assert server.end(signal.SIGTERM) == 0
    assert home.database.held().scalar(select(func.count()).select_from(searches)) == made + 1
    assert "info" in {json.loads(line)["level"] for line in server.output.splitlines()}
