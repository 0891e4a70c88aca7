import gzip
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from crawler.shapes import shape_of
from tests.crawler.crawls.shop import links, listing, page, product

FILTERS = [f"f{letter}" for letter in "abcdefghij"]


def filtered_list(path, shown):
    """Every combination of ten filters, each with a "next" link that never ends."""
    if urlsplit(path).path != "/":
        return None
    chosen = dict(parse_qsl(urlsplit(path).query))
    number = int(chosen.pop("page", 1))
    toggles = [f"/?{urlencode(chosen | {name: 1})}" for name in FILTERS if name not in chosen]
    following = links([f"/?{urlencode(chosen | {'page': number + 1})}"], "next")
    items = shown([FILTERS.index(name) for name in chosen], number)
    return listing((f"/item/{n}" for n in items), links(toggles) + following)


@pytest.mark.parametrize(
    "shown",
    [
        pytest.param(lambda on, number: range(len(on), 20), id="all on every page"),
        pytest.param(lambda on, number: [(5 * number + n) % 20 for n in range(5)], id="paged"),
        pytest.param(lambda on, number: [2 * f + n for f in on for n in (0, 1)], id="by filter"),
    ],
)
def test_combinable_filters_and_an_endless_next_link(shop, operator, shown):
    stock = shop.stock(20)
    shop.override = lambda path: filtered_list(path, shown)
    for _ in range(2):
        operator.crawl()
        assert operator.prices() == stock
        assert len(shop.asked) < 200


def test_filters_in_the_path_a_calendar_and_links_that_pile_up(shop, operator):
    stock = shop.stock(20)
    items = [f"/item/{n}" for n in range(20)]
    shop.pages["/"] = listing(items, links(["/shop/", "/calendar/24000", "/loop/"]))

    def traps(path):
        if path.startswith("/shop/"):
            return listing(items, links(f"{name}/" for name in FILTERS if f"/{name}/" not in path))
        if month := re.match(r"/calendar/(\d+)", path):
            days = [f"{month[0]}/{day}" for day in range(30)]
            return page(
                "Events", links([*days, *(f"/calendar/{int(month[1]) + n}" for n in (-1, 1))])
            )
        return page("Loop", links(["loop/"])) if path.startswith("/loop/") else None

    shop.fallback = traps
    operator.crawl()
    assert operator.prices() == stock
    assert len(shop.asked) < 300


def test_long_pagination_is_followed_to_its_end_and_again_when_it_grows(shop, operator):
    def lay_out(count):
        stock = shop.stock(count)
        for n in range(count):
            more = links([f"/?page={n + 1}"], "next") * (n + 1 < count)
            shop.pages[f"/?page={n}" if n else "/"] = listing([f"/item/{n}"], more)
        return stock

    for count, mode in ((70, "full"), (72, "incremental"), (74, "full")):
        stock = lay_out(count)
        operator.crawl(mode)
        assert operator.prices() == stock


@pytest.mark.usefixtures("each_database")
def test_a_deep_directory_is_not_taken_for_a_trap(shop, operator):
    stock = shop.stock(120)
    shop.pages["/"] = listing(["/item/0", *(f"/makers/{n}" for n in range(120))])
    for n in range(120):
        shop.pages[f"/makers/{n}"] = listing([f"/series/{n}"])
        shop.pages[f"/series/{n}"] = listing([f"/item/{n}"])
    operator.crawl()
    assert operator.prices() == stock


@pytest.mark.usefixtures("each_database")
def test_sitemaps_find_unlinked_products_and_lastmod_brings_a_page_forward(shop, operator):
    def sitemap(tag, *entries):
        root = "urlset" if tag == "url" else "sitemapindex"
        listed = (f"<{tag}><loc>{shop.url}{path}</loc>{more}</{tag}>" for path, more in entries)
        return f"<{root}>{''.join(listed)}</{root}>"

    stock = shop.stock(3)
    entries = [(f"/item/{n}", "") for n in range(3)]
    shop.pages |= {
        "/": page("Welcome"),
        "/soon": page("Coming soon"),
        "/robots.txt": f"Sitemap: {shop.url}/index.xml",
        "/index.xml": sitemap("sitemap", ("/a.xml.gz", ""), ("/index.xml", "")),
        "/a.xml.gz": gzip.compress(sitemap("url", *entries, ("/soon", "")).encode()),
    }
    operator.crawl()
    assert operator.prices() == stock
    shop.pages["/soon"] = product("Toaster", 30)
    operator.crawl("incremental")
    assert "/soon" not in shop.paths()
    shop.pages["/a.xml.gz"] = sitemap("url", *entries, ("/soon", "<lastmod>2099-01-01</lastmod>"))
    operator.crawl("incremental")
    assert operator.prices() == stock | {"Toaster": 30}


def test_a_budget_goes_to_the_shape_that_yields_and_the_next_run_goes_on(shop, operator):
    stock = shop.stock(60)
    paths = [path for n in range(60) for path in (f"/note/{n}", f"/memo/{n}", f"/item/{n}")]
    shop.pages["/"] = listing(paths)
    shop.fallback = lambda path: page("A note") if path in paths else None
    operator.configure(concurrency=1)
    operator.set_options(max_pages=50)
    job = operator.crawl()
    assert job.stats["pages"] == 50 and "budget" in job.message
    assert len(operator.prices()) >= 33  # twice what the order of the links would give
    operator.crawl()
    assert operator.prices() == stock


def test_patterns_and_topics_keep_a_crawl_to_its_subject(shop, operator):
    shop.pages = {
        "/": page("Shop", links(["/item/1", "/item/2", "/item/secret", "/old/1"])),
        "/item/1": product("Steel Teapot"),
        "/item/2": product("Garden Hose"),
        "/item/secret": product("Secret Teapot"),
        "/old/1": product("Old Teapot"),
    }
    operator.set_options(allow=["/item/"], deny=["secret"], topics=["teapot"])
    operator.crawl()
    assert operator.prices() == {"Steel Teapot": 10}
    assert not {"/item/secret", "/old/1"} & set(shop.paths())


def test_tracking_parameters_files_and_actions_cost_no_request(shop, operator):
    shop.stock(1)
    same = ["/item/0?utm_source=a", "/item/0#top", "/item/0;jsessionid=1", "/x/../item/%30"]
    others = ["/cart/add?id=1", "/?add-to-cart=3", "/logout", "/big.zip", "mailto:a@b", "http://["]
    shop.pages["/"] = listing(same + others)
    operator.crawl()
    assert sorted(shop.paths()) == ["/", "/item/0", "/robots.txt", "/sitemap.xml"]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/p/red-kettle-12.html", "/p/toaster-7.html", True),
        ("/acme_x1-12.php", "/acme_x1-reviews-12.php", False),
        ("/mobile/acme/12.html", "/mobile/zenith/7.html", True),
        ("/list?page=2", "/list?colour=red", False),
    ],
)
def test_shapes(one, other, is_same):
    assert (shape_of(f"http://a{one}").key == shape_of(f"http://a{other}").key) == is_same


def test_a_new_deny_pattern_takes_offers_away_until_it_is_lifted(shop, operator):
    stock = shop.stock(3)
    for deny, names in (([], stock), (["/1$"], {"Kettle 0", "Kettle 2"}), ([], stock)):
        operator.set_options(deny=deny)
        operator.crawl("incremental")
        assert set(operator.prices()) == set(names)


def test_a_front_page_that_refreshes_to_frames_is_followed(shop, operator):
    stock = shop.stock(2)
    shop.pages |= {
        "/": page("Moved", head="""<meta http-equiv="Refresh" content="0; URL='/frames'">"""),
        "/frames": '<html><frameset><frame src="/list"></frameset></html>',
        "/list": shop.pages["/"],
    }
    operator.crawl()
    assert operator.prices() == stock
