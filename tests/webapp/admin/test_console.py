import re

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from catalog import jobs, sites
from catalog.curation import all_rules
from catalog.site_changes import register
from indexer.engines import open_engine
from indexer.sync import sync
from webapp.admin.showing import TRANSLATIONS
from webapp.service import EXTENSION

NOWHERE = "http://127.0.0.1:1/"  # never fetched: these tests run no scheduler


@pytest.fixture
def stocked(operator, shop):
    shop.stock(operator.home, "North", [shop.offer("Brisk kettle", 30), shop.offer("Toaster", 20)])
    shop.stock(operator.home, "South", [shop.offer("Calm travel kettle with a long cord", 10)])
    return operator


def hit(operator, query):
    return operator.client.get("/api/search", query_string={"q": query}).json["hits"][0]


def finish_run(home, site, state, message=None, **stats):
    with home.database.writing() as connection:
        job = jobs.start_now(connection, "crawl", site.id, {"mode": "full"})
        jobs.finish(connection, job.id, state, {"pages": 9, **stats}, message)


def test_a_synonym_and_a_pin_take_effect_through_the_cache_and_can_be_withdrawn(stocked):
    assert stocked.found("boiler") == [] and stocked.found("kettle")[0] == "Brisk kettle"
    stocked.post("/curation", kind="synonym", query="boiler", subject="kettle")
    assert len(stocked.found("boiler")) == 2
    stocked.post("/curation", kind="pin", subject="Kettle", target=hit(stocked, "toaster")["id"])
    assert stocked.found("kettle")[0] == "Toaster"
    assert "Toaster" in stocked.page("/curation")
    for rule in all_rules(stocked.home.database.held()):
        stocked.post("/curation/remove", rule=rule.id)
    assert stocked.found("boiler") == [] and stocked.found("kettle")[0] == "Brisk kettle"


@pytest.mark.parametrize("what", ["product", "site", "term"])
def test_what_is_blocked_is_gone_everywhere_until_it_is_unblocked(stocked, what):
    id, get = hit(stocked, "calm")["id"], stocked.client.get

    def traces():
        sync(stocked.home, open_engine(stocked.home))
        lists = ("/api/search?q=kettle", "/search?q=kettle", "/api/suggest?q=ca", "/")
        own = (f"/products/{id}", f"/api/products/{id}")
        return {"Calm" in get(path).text for path in lists} | {
            *(get(path).status_code == 200 for path in own),
            f"/products/{id}<" in get("/sitemap-1.xml").text,
        }

    assert traces() == {True}
    subject = {"product": id, "site": "South", "term": "long cord"}[what]
    stocked.post("/curation", kind=f"block_{what}", subject=subject)
    assert traces() == {False}
    stocked.post("/curation/remove", rule=all_rules(stocked.home.database.held())[0].id)
    assert traces() == {True}


@pytest.mark.parametrize("what", ["product", "site", "term"])
def test_what_is_demoted_comes_last(stocked, what):
    subject = {"product": hit(stocked, "brisk")["id"], "site": "North", "term": "brisk"}[what]
    stocked.post("/curation", kind=f"demote_{what}", subject=subject)
    assert stocked.found("kettle")[1] == "Brisk kettle"


def test_a_blocked_site_stays_blocked_when_it_is_renamed(stocked):
    stocked.post("/curation", kind="block_site", subject="South")
    site = sites.site_named(stocked.home.database.held(), "South")
    stocked.post(f"/sites/{site.id}/change", name="West")
    sync(stocked.home, open_engine(stocked.home))
    assert stocked.found("kettle") == ["Brisk kettle"]
    stocked.post(f"/sites/{site.id}/remove", 400, confirmation="South")
    stocked.post(f"/sites/{site.id}/remove", confirmation="West")
    assert not all_rules(stocked.home.database.held())


def test_a_refused_form_names_the_cause_and_keeps_what_was_typed(operator):
    page = operator.post("/curation", 400, kind="synonym", form="synonym", subject="<lone>").text
    assert "is no synonym rule" in page and page.count('value="&lt;lone&gt;"') == 1
    site = register(operator.home, NOWHERE)
    form = {"name": "shop", "url": NOWHERE, "schedule": "6h", "deny": "/cart\r\n(", "delay": "2"}
    page = operator.post(f"/sites/{site.id}/change", 400, **form).text
    assert "not a regular expression" in page and 'value="6h"' in page
    operator.post(f"/sites/{site.id}/change", **form | {"deny": "/cart\r\n/login"})
    site = sites.site_named(operator.home.database.held(), "shop")
    assert (site.schedule, site.options.deny, site.options.delay) == ("6h", ["/cart", "/login"], 2)


@pytest.mark.parametrize("text", ["", "9" * 30, "\x00<b>", "nan", "7"])
def test_no_form_fails_on_nonsense(operator, text):
    register(operator.home, NOWHERE)
    operator.post("/previews", url=NOWHERE)
    names = "kind subject target rule one other offer job mode name token schedule time_zone"
    form = dict.fromkeys(f"{names} delay max_pages allow rules current query".split(), text)
    form |= {"url": NOWHERE, "page": NOWHERE, "csrf": operator.token()}
    for rule in operator.client.application.url_map.iter_rules():
        if "POST" in rule.methods and re.match(r"admin\.(?!log)", rule.endpoint):
            response = operator.client.post(re.sub("<.*?>", "1", rule.rule), data=form)
            assert response.status_code in (303, 400), rule


def test_crawls_are_started_stopped_and_paused(operator):
    site, connection = register(operator.home, NOWHERE), operator.home.database.held()
    operator.post(f"/sites/{site.id}/crawl", mode="full")
    assert [job.mode for job in jobs.active(connection)] == ["full"]
    assert 'data-busy="1"' in operator.page(f"/sites/{site.id}")
    operator.post(f"/sites/{site.id}/stop")
    assert not jobs.active(connection)
    operator.post(f"/sites/{site.id}/pause")
    assert sites.site_by_id(connection, site.id).paused
    operator.post(f"/sites/{site.id}/resume")
    assert not sites.site_by_id(connection, site.id).paused


def test_a_broken_site_stands_out_and_its_runs_are_charted(operator):
    register(operator.home, f"{NOWHERE}a", "a sound one")
    site = register(operator.home, NOWHERE, "z broken one")
    finish_run(operator.home, site, "done", products=8, coverage={"price": 1.0})
    assert 'class="broken"' not in operator.page("/")
    stats = {"products": 8, "coverage": {"price": 0.25}, "errors": {"timeout": 2}}
    finish_run(operator.home, site, "failed", "Prices <vanished>.", **stats)
    overview = operator.page("/")
    assert overview.index("Prices &lt;vanished&gt;.") < overview.index("a sound one")
    page = operator.page(f"/sites/{site.id}")
    assert "timeout × 2" in page and "Price · 100%" in page and "Price · 25%" in page


def test_products_are_merged_and_split(stocked):
    ids = [hit(stocked, query)["id"] for query in ("brisk", "calm")]
    stocked.post("/matches/merge", one=ids[0], other=ids[1])
    sync(stocked.home, open_engine(stocked.home))
    assert len(stocked.found("kettle")) == 1
    offer = re.search(r'name="offer" value="(\d+)"', stocked.page("/matches?find=kettle"))[1]
    stocked.post("/matches/split", offer=offer)
    sync(stocked.home, open_engine(stocked.home))
    assert len(stocked.found("kettle")) == 2


def test_doubtful_pairs_are_settled(operator, shop):
    phones = [shop.offer(f"iPhone 15 128GB {colour}", 9) for colour in ("Black", "White")]
    shop.stock(operator.home, "North", phones)
    shop.stock(operator.home, "South", [shop.offer("iPhone 15 128GB", 9)])
    page = operator.page("/matches")
    one, other = (re.search(f'name="{name}" value="(\\d+)"', page)[1] for name in ("one", "other"))
    operator.post("/matches/apart", one=one, other=other)
    assert "Nothing is in doubt" in operator.page("/matches")


def test_a_failed_query_and_a_dead_link_reach_the_reports(stocked, shop):
    stocked.client.get("/search", query_string={"q": shop.HOSTILE})
    stocked.client.get("/search?q=boiler")
    stocked.client.post("/products/2/offers/2/report")
    stocked.client.application.extensions[EXTENSION].recorder.flush()
    page = stocked.page("/reports?days=30")
    assert "<script>" not in page and "Toaster" in page
    assert "/admin/curation?query=boiler" in page.partition('id="no-results"')[2]
    assert "Or let “boiler” also find" in stocked.page("/curation?query=boiler")


def test_every_message_is_translated_and_none_is_left_over(operator):
    with (TRANSLATIONS / "babel.cfg").open() as file:
        used = extract_from_dir(TRANSLATIONS.parent, *parse_mapping_cfg(file))
    with (TRANSLATIONS / "zh" / "LC_MESSAGES" / "messages.po").open("rb") as file:
        done = {message.id: message.string for message in read_po(file) if message.id}
    assert {found[2] for found in used} == {english for english in done if done[english]}
    assert "添加站点" in operator.page("/?lang=zh") and "重建索引" in operator.page("/index")
