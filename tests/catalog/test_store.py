from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog import images, products, store
from catalog.curation import add_rule, remove_rule
from catalog.errors import UserError
from catalog.home import Home
from catalog.pictures import wanted_pictures
from catalog.sites import update_site

KETTLE = {"name": "Steel kettle", "sku": "K1", "url": "https://s.example/k", "price": 20}
MUG = {"name": "Blue mug", "sku": "M1", "url": "https://s.example/m", "price": 5}


def names(shelf):
    return sorted(card.name for card in shelf.cards())


@pytest.mark.parametrize("page", [None, 7])
def test_storing_twice_changes_nothing(shelf, page):
    rows = [KETTLE, MUG, "Bare name", {"name": "Bare name", "price": 3}]
    first = shelf.put(*rows, page=page)
    assert shelf.drain() == set(first.offer_ids)
    before = shelf.cards()
    again = shelf.put(*reversed(rows), page=page)
    assert (first.added, again.added, again.changed, again.unchanged) == (4, 0, 0, 4)
    assert again.offer_ids == first.offer_ids[::-1]
    assert (shelf.cards(), shelf.drain()) == (before, set())


@pytest.mark.parametrize("page", [None, 7])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"name": "Renamed"}),
        ({}, {"url": "https://s.example/moved"}),
        ({}, {"name": "Renamed", "url": "https://s.example/moved"}),
        ({"sku": None}, {}),
        ({}, {"sku": None}),
        ({"sku": None}, {"sku": None, "name": "Renamed"}),
        ({"sku": None, "url": None}, {"url": None}),
        ({"sku": None, "url": None}, {"sku": None}),
        ({"sku": None, "url": None}, {"sku": None, "url": None, "price": 18}),
    ],
)
def test_an_edited_row_is_the_same_offer(shelf, page, before, after):
    id = shelf.add(KETTLE | before, page=page)
    stored = shelf.put(KETTLE | after, page=page)
    assert (stored.offer_ids, stored.changed, len(shelf.cards())) == ([id], 1, 1)


def test_a_page_may_change_its_sku(shelf):
    assert shelf.add(KETTLE, page=1) == shelf.add(KETTLE | {"sku": "K2"}, page=1)


def test_another_product_at_the_same_address_is_another_offer(shelf):
    shelf.put(KETTLE, page=1)
    stored = shelf.put(MUG | {"url": KETTLE["url"]}, page=1)
    assert (stored.added, stored.retired, names(shelf)) == (1, 1, ["Blue mug"])


@pytest.mark.parametrize("shared", [{"sku": "SKU"}, {"url": "https://s.example/", "sku": None}])
def test_pages_that_share_a_placeholder_keep_their_own_offers(shelf, shared):
    for _ in range(2):
        shelf.put(KETTLE | shared, page=1)
        shelf.put(MUG | shared, page=2)
    assert names(shelf) == ["Blue mug", "Steel kettle"]


@pytest.mark.parametrize("shared", [{"sku": "0", "url": None}, {"sku": None, "url": "http://s/"}])
def test_a_feed_with_placeholders_loses_nothing_between_batches(shelf, shared):
    for _ in range(2):
        taken = set()
        for row in (KETTLE, MUG, {"name": "Tray"}):
            taken.update(shelf.put(row | shared, taken=taken).offer_ids)
        assert taken == {1, 2, 3}


def test_a_feed_may_list_variants_under_one_name_and_address(shelf):
    assert shelf.add(KETTLE) != shelf.add(KETTLE | {"sku": "K2"})


def test_the_last_of_repeated_rows_counts(shelf):
    stored = shelf.put(KETTLE, KETTLE | {"price": 15})
    assert (stored.offer_ids, [card.price for card in shelf.cards()]) == ([1, 1], [15])


def test_variants_on_a_page_keep_their_ids_and_retire_alone(shelf):
    small, large = (KETTLE | {"name": f"Kettle {size}"} for size in ("small", "large"))
    ids = shelf.put(small, large, page=1).offer_ids
    assert shelf.put(large | {"price": 9}, page=1).offer_ids == ids[1:]
    assert names(shelf) == ["Kettle large"]
    assert shelf.put(small, large, page=1).offer_ids == ids


def test_an_offer_follows_its_page_to_a_new_address(shelf):
    id = shelf.add(KETTLE, page=1)
    assert shelf.add(KETTLE | {"url": "https://s.example/new"}, page=2) == id
    shelf.change(store.retire_pages, [1])
    (offer,) = shelf.detail(id).offers
    assert (offer.url, offer.fallback_urls) == ("https://s.example/new", [KETTLE["url"]])


def test_many_pages_in_one_batch(shelf):
    shelf.put(MUG, page=3)
    pages = {1: [shelf.row(KETTLE)], 2: [shelf.row(KETTLE)], 3: []}
    stored = shelf.change(store.store_pages, shelf.site(), pages)
    assert (stored.added, stored.retired, names(shelf)) == (1, 1, ["Steel kettle"])


def test_a_pushed_row_updates_the_crawled_offer(shelf):
    id = shelf.add(KETTLE, page=4)
    assert shelf.add(KETTLE | {"price": 11}) == id
    assert [(o.price, o.page_id) for o in shelf.detail(id).offers] == [(11, 4)]


def test_a_retired_offer_returns_with_its_ids_and_history(shelf):
    id = shelf.add(KETTLE)
    shelf.drain()
    shelf.change(store.retire_offers, [id])
    assert (shelf.cards(), shelf.drain(), shelf.indexables([id])) == ([], {id}, [])
    assert shelf.add(KETTLE | {"price": 25}) == id
    assert [point.price for point in shelf.detail(id).offers[0].history] == [20, 25]


def test_ids_are_not_reused_after_a_source_is_removed(shelf):
    old = shelf.add(KETTLE)
    shelf.change(store.remove_site_offers, shelf.site())
    assert shelf.add(KETTLE) > old
    assert shelf.read(products.current_id, old) is None


def test_only_crawled_offers_go_stale_until_seen_again(shelf, pass_days):
    shelf.put(KETTLE, page=1)
    shelf.put(MUG)
    pass_days(31)
    assert [store.expire_stale(shelf.home) for _ in range(2)] == [1, 0]
    assert [(card.price, card.in_stock) for card in shelf.cards()] == [(None, False), (5, True)]
    shelf.change(store.confirm_pages, [1])
    assert [card.price for card in shelf.cards()] == [20, 5]
    pass_days(29)
    assert shelf.put(KETTLE, page=1).unchanged == 1
    pass_days(29)
    assert store.expire_stale(shelf.home) == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " \x00\n"}, "no name"),
        ({"name": "x" * 2001}, "name is longer"),
        ({"sku": "x" * 1001}, "sku is longer"),
        ({"price": -1}, "price"),
        ({"price": "NaN"}, "price"),
        ({"price": "1e400"}, "price"),
        ({"currency": "dollars"}, "currency"),
        ({"description": "\ud800"}, "Unicode"),
        ({"description": "x" * 2_000_001}, "larger"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(shelf, fields, cause):
    with pytest.raises(UserError, match=cause):
        store.check_row(shelf.row(KETTLE | fields))


def test_fields_are_cleaned(shelf):
    row = {
        "name": " 水壶\x00\n 🫖 ",
        "sku": "N/A",
        "url": "javascript:alert(1)",
        "image": "file:///etc/hostname",
        "category": "Home>  Kitchen >",
        "price": 0,
        "currency": "cny",
        "specs": {"容量": "2L纠错", "": "x"},
    }
    (offer,) = shelf.detail(shelf.add(row)).offers
    assert (offer.name, offer.category, offer.currency) == ("水壶 🫖", "Home > Kitchen", "CNY")
    assert (offer.sku, offer.url, offer.image, offer.price) == (None, None, None, None)
    assert offer.specs == {"容量": "2L"}


def test_thumbnails_reach_every_offer_with_that_image(shelf):
    image = {"image": "https://s.example/i.jpg"}
    shelf.put(KETTLE | image)
    assert [url for _, url in shelf.read(wanted_pictures, shelf.site(), 0, 10, None)] == [
        image["image"]
    ]
    key = shelf.change(lambda _, connection: images.save_thumbnail(connection, b"webp"))
    shelf.change(store.set_thumbnails, shelf.site(), {image["image"]: key})
    shelf.put(KETTLE | image | {"price": 1}, MUG | image)
    assert [card.thumbnail for card in shelf.cards()] == [key, key]
    assert [url for _, url in shelf.read(wanted_pictures, shelf.site(), 0, 10, None)] == []
    assert shelf.read(images.read_thumbnail, key) == b"webp"


def test_page_and_site_signals_reach_the_index(shelf):
    id = shelf.add(KETTLE, page=1)
    shelf.change(store.set_page_signals, {1: store.PageSignals(0.5, anchor_text="best kettle")})
    shelf.change(store.set_fallback_urls, 1, ["https://m.example/k", "ftp://x"])
    shelf.change(store.set_page_signals, {1: store.PageSignals(penalty=0.25)})
    (found,) = shelf.indexables([id])
    assert (found.authority, found.penalty, found.extra_text) == (0.5, 0.25, "best kettle")
    assert shelf.detail(id).offers[0].fallback_urls == ["https://m.example/k"]
    site = shelf.site()
    shelf.change(lambda _, connection: update_site(connection, site, down_since=1))
    shelf.change(store.refresh_site, site)
    assert shelf.indexables([id])[0].penalty == 1


def test_a_changed_vertical_is_applied_to_what_is_stored(shelf):
    id = shelf.add(KETTLE | {"brand": "Ketl"})
    shelf.put(MUG)
    shelf.drain()
    folder = shelf.home.path / "verticals"
    folder.mkdir()
    (folder / "general.toml").write_text('brands = [["Kettleworks", "Ketl"]]')
    steps = []
    with Home(shelf.home.path) as home:
        for _ in range(2):
            store.recompose_if_outdated(home, lambda *step: steps.append(step))
    assert (shelf.detail(id).card.brand, shelf.drain(), steps) == ("Kettleworks", {id}, [(2, 2)])


def test_concurrent_writers_neither_repeat_nor_lose_offers(shelf):
    sources = ["a", "b", "a", "b"]
    for source in sources:
        shelf.site(source)

    def write(source):
        for number in range(10):
            shelf.put({"name": f"Acme Drill DX{number}500", "sku": str(number)}, source=source)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, sources))
    assert shelf.groups() == {frozenset({("a", str(n)), ("b", str(n))}) for n in range(10)}
    assert sum(len(card.offers) for card in shelf.cards()) == 20


def test_a_blocked_site_vanishes_until_it_is_unblocked(shelf):
    drill = "Acme Cordless Drill DX500"
    shared = shelf.add({"name": drill, "price": 5, "specs": {"Power": "9 W"}}, source="spam")
    shelf.put({"name": drill, "price": 9}, source="shop")
    own = shelf.add("Garden hose", source="spam")
    before, site = shelf.cards(), shelf.site("spam")
    shelf.drain()
    with shelf.home.database.writing() as connection:
        rule = add_rule(connection, "block_site", "spam")
        store.refresh_site(shelf.home, connection, site)
    later = shelf.add("Garden rake", source="spam")
    assert shelf.drain() == {shared, own}
    assert [(card.id, card.price) for card in shelf.cards()] == [(shared, 9)]
    assert [each.sources for each in shelf.indexables([shared, own])] == [["shop"]]
    shown = shelf.detail(shared)
    assert ([offer.source for offer in shown.offers], shown.specs) == (["shop"], [])
    assert shelf.detail(own) is None

    with shelf.home.database.writing() as connection:
        remove_rule(connection, rule.id)
        store.refresh_site(shelf.home, connection, site)
    assert shelf.drain() == {shared, own, later}
    assert shelf.cards()[:2] == before


def test_a_brand_is_shown_by_its_usual_name_or_else_as_first_written(shelf):
    shelf.put({"name": "Mate 70", "brand": "华为"}, {"name": "Tote", "brand": "Kate & Oak"})
    shelf.put({"name": "Belt", "brand": "KATE & OAK"}, source="other")
    assert [card.brand for card in shelf.cards()] == ["Huawei", "Kate & Oak", "Kate & Oak"]
