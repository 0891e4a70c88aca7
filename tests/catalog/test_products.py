import msgspec

from catalog import products, store
from catalog.home import Home
from tests.offers import as_row

DRILL = {"name": "Acme Drill DX500", "gtin": "4006381333931", "currency": "USD"}


def offer_from(shelf, *terms):
    for source, fields in zip("abcdef", terms, strict=False):
        shelf.put(DRILL | fields, source=source)
    (card,) = shelf.cards()
    return card


def test_sold_out_and_stale_offers_are_never_the_lowest_price(shelf, pass_days):
    shelf.put(DRILL | {"price": 1}, source="old", page=1)
    pass_days(31)
    store.expire_stale(shelf.home)
    sold_out = {"price": 2, "availability": "out_of_stock"}
    card = offer_from(shelf, {}, sold_out, {"price": 30}, {"price": "19.99"})
    assert (card.price, [offer.price for offer in card.offers]) == (19.99, [19.99, 30, 1, 2, None])
    assert shelf.indexables([card.id])[0].prices == {"USD": 19.99}


def test_currencies_compare_only_through_rates(shelf):
    card = offer_from(shelf, {"price": 100}, {"price": 900, "currency": "CNY"})
    assert (card.price, card.currency) == (900, "CNY")
    (shelf.home.path / "specseek.toml").write_text("rates = {USD = 7.0}")
    with Home(shelf.home.path) as home:
        store.recompose_if_outdated(home)
    assert [(card.price, card.currency) for card in shelf.cards()] == [(100, "USD")]


def test_the_majority_settles_a_spec_across_labels_and_units(shelf):
    card = offer_from(
        shelf,
        {"specs": {"Weight": "900 g", "Chuck": "10 mm"}, "spec_sections": {"Chuck": "Head"}},
        {"specs": {"重量": "1200克"}},
        {"specs": {"Weight": "1.2 kg"}},
    )
    assert card.attributes["weight_g"] == 1200
    groups = {group.heading: group.specs for group in shelf.detail(card.id).specs}
    (weight,), (chuck,) = groups[None], groups["Head"]
    assert [sorted(claim.sources) for claim in weight.claims] == [["b", "c"], ["a"]]
    assert weight.value in ("1200克", "1.2 kg")
    assert (weight.attribute, chuck.value) == ("weight_g", "10 mm")


def test_details_carry_every_field_of_the_row(shelf):
    row = DRILL | {
        "sku": "007",
        "url": "https://s.example/d",
        "brand": "Acme",
        "category": "Tools > Drills",
        "description": "Two\nlines",
        "mpn": "DX-500",
        "image": "https://s.example/d.jpg",
        "price": "19.99",
        "list_price": 25,
        "availability": "preorder",
        "rating": 4.3,
        "specs": {"Z": "1", "A": "2"},
        "spec_sections": {"Z": "Last"},
    }
    shelf.put(row)
    (found,) = shelf.read(lambda connection: list(products.all_details(shelf.home, connection)))
    assert as_row(found.offers[0]) == shelf.row(row)
    assert list(found.offers[0].specs) == ["Z", "A"]


def test_a_family_is_listed_by_size(shelf):
    ids = shelf.put(
        *(f"HUAWEI Mate 70 12GB+{size}" for size in ("1TB", "256GB", "512GB"))
    ).offer_ids
    assert [card.attributes["storage_gb"] for card in shelf.detail(ids[0]).family] == [
        256,
        512,
        1024,
    ]


def test_price_drops_are_of_the_lowest_price_only(shelf):
    offer_from(shelf, {"price": 50}, {"price": 90})
    shelf.put(DRILL | {"price": 80}, source="b")
    assert shelf.read(products.price_drops, 5) == []
    shelf.put(DRILL | {"price": 40}, source="a")
    (drop,) = shelf.read(products.price_drops, 5)
    assert (drop.previous_price, drop.card.price, drop.source) == (50, 40, "a")


def test_readers_take_any_ids(shelf):
    ids = shelf.put(*({"name": f"Item {n}", "sku": str(n)} for n in range(1000))).offer_ids
    wanted = [*reversed(ids), 5000, 10**30, -1]
    assert [card.id for card in shelf.read(products.cards, wanted)] == ids[::-1]
    assert msgspec.json.decode(shelf.read(products.encoded_cards, [3])[3])["name"] == "Item 2"
    assert shelf.read(products.product_ids, 10, 2) == ids[10:12]
    assert shelf.read(products.product_count) == len(shelf.indexables(ids)) == 1000
    assert shelf.read(products.current_id, 10**30) is shelf.detail(10**30) is None


def test_the_language_chooses_the_wording_of_specs_but_not_the_winner(shelf):
    english = {"Battery": "5000 mAh", "Weight": "200 g", "Colour": "green"}
    id = shelf.add({"name": "Huawei Mate 70 12GB+512GB", "specs": english}, source="a")
    chinese = {"电池容量": "5000毫安", "重量": "210g"}
    shelf.put({"name": "华为 Mate 70 12GB+512GB", "specs": chinese}, source="b")
    with shelf.home.database.reading() as connection:
        (group,) = products.detail(shelf.home, connection, id, "zh").specs
    assert [spec.value for spec in group.specs] == ["5000毫安", "200 g", "green"]
