import pytest

from catalog import clock, jobs, site_changes, sites
from catalog.errors import UserError
from catalog.products import cards, product_count, product_ids
from catalog.rows import Row
from catalog.sites import SiteOptions
from catalog.store import store_rows

LOCAL = "http://127.0.0.1:9/"


@pytest.fixture
def connection(home):
    with home.database.writing() as opened:
        yield opened


def test_a_site_is_read_back_as_it_was_added(connection):
    options = SiteOptions(delay=0, deny=["/cart"], hosts=["https://CDN.example/x"], render=True)
    site = sites.add_site(connection, "WWW.Shop.example", options=options, schedule="6h")
    assert (site.name, site.url) == ("shop.example", "https://www.shop.example/")
    assert site.options == SiteOptions(delay=0, deny=["/cart"], hosts=["cdn.example"], render=True)
    assert sites.all_sites(connection) == [site] == sites.due_sites(connection, clock.now())


def test_two_parts_of_one_host_get_different_names(connection):
    names = [sites.add_site(connection, f"shop.example/{part}").name for part in "ab"]
    assert names == ["shop.example", "shop.example-2"]
    with pytest.raises(UserError, match="added already"):
        sites.add_site(connection, "https://shop.example/a")


@pytest.mark.parametrize(
    "url",
    ["", "ftp://a.example", "file:///x", "http://", "http://a:b", "a b", "http://u:p@a.example"],
)
def test_a_bad_address_is_refused(connection, url):
    with pytest.raises(UserError):
        sites.add_site(connection, url)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": " "},
        {"name": "x" * 101},
        {"name": "a\x1b[2J"},
        {"schedule": "sometimes"},
        {"time_zone": "../x"},
        {"options": SiteOptions(delay=-1)},
        {"options": SiteOptions(delay=float("nan"))},
        {"options": SiteOptions(allow=["("])},
        {"options": SiteOptions(max_pages=0)},
    ],
)
def test_a_bad_field_is_refused(connection, fields):
    with pytest.raises(UserError):
        sites.add_site(connection, LOCAL, **fields)
    assert sites.all_sites(connection) == []


def test_a_source_is_made_once_and_never_due(connection):
    assert sites.source_named(connection, "feed") == sites.source_named(connection, "feed")
    assert sites.due_sites(connection, 2**40) == []
    with pytest.raises(UserError, match="Did you mean 'feed'"):
        sites.site_named(connection, "fed")


def test_only_a_site_added_at_a_private_address_is_marked_private(home):
    assert site_changes.register(home, LOCAL).options.private
    claimed = SiteOptions(private=True)
    assert not site_changes.register(home, "http://8.8.8.8/", options=claimed).options.private


def test_a_new_schedule_counts_from_the_last_run(home):
    site = site_changes.register(home, LOCAL, schedule="never")
    assert site.next_run_at is None
    assert site_changes.change(home, site, schedule="1h").next_run_at <= clock.now()
    with home.database.writing() as connection:
        job = jobs.start_now(connection, "crawl", site.id, {"mode": "full"})
        jobs.finish(connection, job.id, "done", {})
    assert site_changes.change(home, site, schedule="2h").next_run_at == job.started_at + 7200
    assert site_changes.change(home, site, schedule="never").next_run_at is None


def test_a_paused_site_is_not_due_and_its_queue_is_emptied(home):
    site = site_changes.register(home, LOCAL)
    with home.database.writing() as connection:
        jobs.request(connection, "crawl", site.id, {"mode": "full"})
    site_changes.pause(home, site)
    connection = home.database.held()
    assert sites.due_sites(connection, clock.now()) == jobs.active(connection) == []
    site_changes.resume(home, site)
    assert sites.due_sites(connection, clock.now()) == [site]


def test_offers_follow_a_rename_and_go_with_the_site(home):
    site = site_changes.register(home, LOCAL, "old")
    with home.database.writing() as connection:
        store_rows(home, connection, site.id, [Row(name="Kettle")])
    site_changes.change(home, site, name="new")
    connection = home.database.held()
    assert cards(connection, product_ids(connection))[0].offers[0].source == "new"
    site_changes.remove(home, site)
    assert (product_count(connection), sites.all_sites(connection)) == (0, [])
