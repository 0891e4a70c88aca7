"""Each flow of the site, in real Chromium."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from catalog.lessons import Lessons, save_lessons
from webapp.languages import language_named


@pytest.fixture(params=["en-desktop", "zh-phone"])
def visit(request, open_page, live_site):
    """Opens a path. The page's `say` gives a message in the language that it should be in."""
    code, size = request.param.split("-")

    def visit_(path, **options):
        locale = {"en": "en-GB", "zh": "zh-CN"}[code]
        page = open_page(live_site, phone=size == "phone", locale=locale, **options)
        page.say = language_named(code).gettext
        page.goto(path)
        return page

    return visit_


def titles(page):
    return page.locator("#matches h3")


def open_filters(page):
    if page.locator("#open-filters").is_visible():
        page.click("#open-filters")


def close_filters(page):
    if page.locator("#show-results").is_visible():
        page.click("#show-results")


def test_type_pick_a_suggestion_and_open_a_product(visit):
    page = visit("/")
    page.get_by_role("combobox", name=page.say("Search products")).press_sequentially("pura")
    first = page.get_by_role("option").first
    expect(first).to_contain_text("Pura 70")
    page.keyboard.press("ArrowDown")
    expect(first).to_have_attribute("aria-selected", "true")
    page.keyboard.press("Enter")
    expect(titles(page).first.locator("mark").first).to_be_visible()
    titles(page).first.get_by_role("link").click()
    expect(page.locator("h1")).to_contain_text("Pura 70")
    expect(page.locator(".buy")).to_contain_text("¥4,299")


def test_suggestions_wait_for_the_input_method(open_page, live_site):
    page = open_page(live_site)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/browse")
    page.focus("#q")
    session = page.context.new_cdp_session(page)
    for text in ("hua", "huawei"):
        place = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text, **place})
        page.wait_for_timeout(200)
    session.send("Input.insertText", {"text": "华为"})
    expect(page.get_by_role("option").first).to_be_visible()
    assert [url.partition("?")[2] for url in asked if "suggest?" in url] == ["q=%E5%8D%8E%E4%B8%BA"]
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    page.keyboard.press("ArrowDown")
    page.get_by_role("option").first.click()
    expect(titles(page).first).to_be_visible()


def test_filters_update_in_place_and_back_works(visit):
    page = visit("/search?category=Electronics+>+Phones")
    page.evaluate("window.sameDocument = true")
    expect(titles(page)).to_have_count(5)
    open_filters(page)
    page.check("[name=brand][value=Samsung]")
    expect(titles(page)).to_have_count(2)
    expect(page.locator("[name=brand][value=Samsung]")).to_be_focused()
    page.check("[name=brand][value=Xiaomi]")
    expect(titles(page)).to_have_count(3)
    page.fill("[name=price_min]", "2000")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_count(2)
    close_filters(page)
    page.get_by_role("link", name=page.say("Highest price")).click()
    expect(page).to_have_url(re.compile("brand=Samsung.*sort=price_desc"))
    expect(titles(page)).to_contain_text(["Xiaomi 15", "Galaxy S24"])
    page.locator(".chip", has_text="Xiaomi").click()
    expect(titles(page)).to_have_count(1)
    page.go_back()
    expect(titles(page)).to_have_count(2)
    expect(page.locator("[name=brand][value=Xiaomi]")).to_be_checked()
    assert page.evaluate("window.sameDocument")
    page.reload()
    expect(titles(page)).to_contain_text(["Xiaomi 15", "Galaxy S24"])


def test_words_become_chips_and_a_dead_end_offers_a_way_out(visit):
    page = visit("/search?q=cable")
    page.get_by_role("link", name=page.say("Next page")).click()
    expect(titles(page)).to_have_count(6)
    page.fill("#q", "xiaomi 1000元以下")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_contain_text("1,000")
    page.locator(".alternatives a").click()
    expect(titles(page)).to_contain_text(["Xiaomi 15"])
    expect(page.locator("#q")).to_have_value("xiaomi")


def test_everything_works_without_script(visit):
    page = visit("/", java_script_enabled=False)
    page.fill("#q", "12GB")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?*")
    open_filters(page)
    page.check("[name=brand][value=Samsung]")
    page.get_by_role("button", name=page.say("Apply filters")).click()
    expect(titles(page)).to_have_count(2)
    for box in page.locator("[data-compare]").all():
        box.check()
    page.get_by_role("button", name=page.say("Compare the selected products")).click()
    expect(page.locator("[data-compared]")).to_have_count(2)


def test_variants_and_recently_viewed(visit, product_id):
    page = visit(f"/products/{product_id('mate 70 256GB')}")
    expect(page.locator(".plot .lowest")).to_be_visible()
    page.locator(".disputed summary").click()
    expect(page.locator(".disputed")).to_contain_text("East")
    page.locator(".switcher a", has_text="512 GB").click()
    expect(page.locator(".buy")).to_contain_text("5,999")
    expect(page.locator("#recent h3")).to_have_count(1)
    page.locator(".logo").click()
    expect(page.locator("#recent h3")).to_contain_text(["512GB", "256GB"])
    page.locator("#recent").get_by_role("button").click()
    page.reload()
    expect(page.locator("#recent")).to_be_hidden()


def test_a_misspelling_is_corrected_and_near_matches_are_labelled(visit):
    page = visit("/search?q=samsnug+galaxy")
    expect(page.locator(".correction strong")).to_contain_text("samsung")
    expect(titles(page)).to_have_count(2)
    page.fill("#q", "pura 70 zzqx")
    page.keyboard.press("Enter")
    expect(page.locator(".nothing")).to_contain_text("pura 70 zzqx")
    expect(page.locator("#near-matches .row").first).to_contain_text(page.say("Partial match"))


def test_from_a_price_drop_to_offers_and_history(visit):
    page = visit("/")
    page.locator("#price-drops h3 a").first.click()
    expect(page.locator(".offer h3")).to_contain_text(["North", "South", "East"])
    expect(page.locator(".offer.best")).to_contain_text("4,999")
    expect(page.locator(".offer.lapsed")).to_contain_text(page.say("Sold out"))
    expect(page.locator(".legend li")).to_have_count(3)
    page.get_by_text(page.say("Show as a table")).click()
    expect(page.get_by_role("cell", name="5,499")).to_be_visible()
    page.locator("#similar h3 a").first.click()
    expect(page.locator("h1")).not_to_contain_text("Mate 70")


def test_a_dead_link_is_reported(open_page, serve, own_client, shop):
    home, client = own_client()
    shop.stock(home, "North", [shop.offer("Steel kettle", 20)])
    page = open_page(serve(client.application), phone=True)
    page.goto("/products/1")
    page.get_by_role("button", name="Report a dead link").click()
    expect(page.locator(".offer").get_by_role("status")).to_contain_text("Thank you")


def test_popular_searches_are_those_that_find_something(open_page, serve, own_client, shop):
    home, client = own_client()
    shop.stock(home, "North", [shop.offer("Steel kettle", 20), shop.offer("Blue mug", 5)])
    asked = ["kettle", "Kettle", "visit my shop", "mug -advert", "blue mug"]
    save_lessons(home, Lessons(queries=asked), {})
    page = open_page(serve(client.application), phone=True, locale="zh-CN")
    page.goto("/")
    popular = page.get_by_role("navigation", name="热门搜索").get_by_role("link")
    expect(popular).to_have_text(["kettle", "blue mug"])
    popular.first.click()
    expect(titles(page)).to_have_text(["Steel kettle"])


def test_the_keyboard_alone_gets_to_a_product(open_page, live_site):
    page = open_page(live_site)
    page.goto("/search?q=12GB")

    def tab_to(selector):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".skip")
    page.keyboard.press("Enter")
    tab_to("[name=brand][value=Xiaomi]")
    page.keyboard.press("Space")
    expect(page.locator("#announcer")).to_have_text("1 result")
    tab_to("#matches h3 a")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Xiaomi 15")


def test_compare_across_searches(visit):
    page = visit("/search?q=cable")
    for box in page.locator("[data-compare]").all()[:5]:
        box.click()
    expect(page.locator("#tray li")).to_have_count(4)
    expect(page.locator("#tray p")).to_contain_text("4")
    page.locator("#tray").get_by_role("button", name=page.say("Clear"), exact=True).click()
    for query in ("pura", "xiaomi"):
        page.goto(f"/search?q={query}")
        page.locator("[data-compare]").first.check()
    page.locator("#tray").get_by_role("link").click()
    expect(page.locator(".differs", has_text="4900").first).to_contain_text("5400")
    expect(page.locator(".same").first).to_be_visible()
    page.get_by_label(page.say("Show only differences")).check()
    expect(page.locator(".same").first).to_be_hidden()


def test_browse_and_switch_language(visit):
    page = visit("/")
    before = page.locator("html").get_attribute("lang")
    page.get_by_role("link", name=page.say("All brands")).click()
    page.locator("#brands").get_by_role("link", name="Samsung").click()
    expect(titles(page)).to_have_count(2)
    page.locator(".masthead [hreflang]").click()
    expect(page.locator("html")).not_to_have_attribute("lang", before)
    expect(titles(page)).to_have_count(2)
    page.locator(".logo").click()
    page.locator("#categories").get_by_role("link", name="Phones").click()
    expect(titles(page)).to_have_count(5)
    expect(page.locator("html")).not_to_have_attribute("lang", before)


def test_a_name_with_markup_stays_text(open_page, live_site, shop):
    page = open_page(live_site)

    def shows_as_text(selector):
        expect(page.locator(selector).first).to_contain_text("<script>")
        assert page.locator("img[src=x], [onerror], a[href^=javascript], main i").count() == 0
        assert page.evaluate("window.hacked") is None

    page.goto("/browse")
    expect(page.locator("#categories")).to_contain_text("Prank <b onclick=x")
    page.fill("#q", "prank")
    shows_as_text("#suggestions")
    page.keyboard.press("Enter")
    shows_as_text("#matches h3")
    page.fill("#q", shop.HOSTILE)
    page.keyboard.press("Enter")
    shows_as_text("h1")
    page.locator("[data-compare]").first.check()
    shows_as_text("#tray")
    page.locator(".row h3 a").first.click()
    shows_as_text(".description")
    expect(page.locator("h1")).to_have_text(shop.HOSTILE)
    page.locator("#tray").get_by_role("link").click()
    shows_as_text(".comparison")
    page.goto("/")
    shows_as_text("#recent")


def test_pages_are_accessible_and_fit_the_screen(visit, product_id, request):
    dark = "phone" in request.node.name
    page = visit("/", color_scheme="dark" if dark else "light")
    mate, xiaomi = product_id("mate 70 256GB"), product_id("xiaomi 15")
    for path in (
        "/",
        "/browse",
        "/search?q=huawei+mate&in_stock=1",
        "/search?q=xiaomi&price_max=5",
        f"/products/{mate}",
        f"/compare?id={mate}&id={xiaomi}",
        "/missing",
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        if "huawei" in path:
            page.locator("[data-compare]").first.check()
            open_filters(page)
        found = Axe().run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not [(each["id"], each["nodes"][0]["html"]) for each in serious], path
