from itertools import pairwise

from catalog import clock
from tests.crawler.crawls.shop import Answer, links, listing, page, product


def test_robots_txt_is_obeyed_and_the_agent_is_honest(shop, operator):
    shop.stock(3)
    shop.pages["/robots.txt"] = (
        "User-agent: *\nDisallow: /\n\nUser-agent: specseek\nDisallow: /*/1$"
    )
    operator.configure(contact="ops@shop.example")
    assert operator.crawl().stats["errors"] == {"robots": 1}
    assert operator.prices().keys() == {"Kettle 0", "Kettle 2"}
    assert "/item/1" not in shop.paths()
    [agent] = {each.agent for each in shop.asked}
    assert agent.startswith("specseek/") and "ops@shop.example" in agent


def test_a_site_that_disallows_everything_says_so(shop, operator):
    shop.stock(1)
    shop.pages["/robots.txt"] = "User-agent: *\nDisallow: /"
    assert "robots.txt disallows" in operator.crawl(ends="failed").message
    assert shop.paths() == ["/robots.txt"]


def test_a_5xx_on_robots_txt_postpones_the_site(shop, operator):
    shop.stock(1)
    shop.pages["/robots.txt"] = Answer(500)
    operator.crawl(ends="failed")
    assert set(shop.paths()) == {"/robots.txt"}
    assert operator.site.retry_at > clock.now()


def test_crawl_delay_spaces_out_requests(shop, operator):
    shop.stock(4)
    shop.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    operator.crawl()
    # Only a lower bound, and over the whole crawl, since a busy server notes requests late.
    times = [each.at for each in shop.asked]
    assert len(times) == 7 and max(times) - min(times) >= 5 * 0.2


def test_a_short_retry_after_is_waited_out(shop, operator):
    stock = shop.stock(1)
    once = {"/item/0": Answer(429, headers=(("Retry-After", "1"),))}
    shop.override = lambda path: once.pop(path, None)
    operator.crawl()
    [(refused, again)] = pairwise(each.at for each in shop.asked if each.path == "/item/0")
    assert again - refused >= 1
    assert operator.prices() == stock


def test_a_long_retry_after_ends_the_run_which_is_resumed(shop, operator):
    stock = shop.stock(2)
    shop.override = {"/item/1": Answer(429, headers=(("Retry-After", "7200"),))}.get
    assert "wait 7200 seconds" in operator.crawl(ends="failed").message
    assert shop.paths().count("/item/1") == 1
    assert operator.site.retry_at > clock.now() + 7000
    shop.override = {}.get
    operator.crawl()
    assert operator.prices() == stock


def test_noindex_and_nofollow(shop, operator):
    noindex = '<meta name="ROBOTS" content="noindex">'
    unfollowed = '<a rel="nofollow" href="/never/1">Pan</a>'
    shop.pages = {
        "/": listing(["/a", "/b", "/c", "/d"], unfollowed),
        "/a": product("Hidden", body=links(["/e"]), head=noindex),
        "/b": Answer(body=product("Hidden too"), headers=(("X-Robots-Tag", "specseek: none"),)),
        "/c": page("List", links(["/never/2"]), '<meta name="robots" content="nofollow">'),
        "/d": Answer(body=product("Pan"), headers=(("X-Robots-Tag", "otherbot: noindex"),)),
        "/e": product("Pot"),
    }
    operator.crawl()
    assert operator.prices().keys() == {"Pan", "Pot"}
    assert not [path for path in shop.paths() if "never" in path]
    shop.pages["/e"] = product("Pot", head=noindex)
    operator.crawl("incremental")
    assert operator.prices().keys() == {"Pan"}
