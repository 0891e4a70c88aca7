import random

import pytest

from catalog import products, store
from catalog.errors import UserError
from catalog.home import Home
from catalog.matching import blocks, incremental
from catalog.matching.decisions import doubtful, keep_apart, merge_products, split_offer

GTIN = "4006381333931"
DRILL = "Acme Cordless Drill DX500"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HUAWEI Mate 70(12GB/512GB)", "华为Mate70 12+512G"),
        ("Apple iPhone 15 128GB Black", "苹果 iPhone 15 128G 黑色"),
        ("Xiaomi 14 Ultra 16GB+1TB", "小米14 Ultra 5G手机 16GB+1TB 官方正品"),
        ("Samsung Galaxy S24+ (256GB)", "Samsung Galaxy S24 Plus (12GB/256GB) Unlocked"),
        ("Apple iPad Air 11 128GB", "苹果 iPad Air 11 128GB"),
        ("Acme Zeta 5 8GB+128GB", {"name": "Zeta 5 (8GB/128GB)", "brand": "Acme"}),
        ({"name": "Pencil", "gtin": GTIN}, {"name": "铅笔", "gtin": f"0{GTIN}"}),
        (
            {"name": "Bohrer", "brand": "Acme", "mpn": "dx-500"},
            {"name": "电钻", "brand": "ACME", "mpn": "DX 500"},
        ),
        ("Acme DX-500 Drill, Black", "Acme Black Cordless Drill - DX500BK"),
        ("Acme Soft Pouch - PCH-ABC", "Acme Carrying Pouch In Grey - PCHABC"),
        ("Acme Hand Drill - 0101234", {"name": "Acme Drill", "description": "Acme 010-1234 drill"}),
        ("Apple AirPods Pro 2 Wireless Earbuds", "苹果 AirPods Pro 2 无线降噪耳机"),
        ("Huawei FreeClip Earbuds", "华为 FreeClip 蓝牙耳机"),
        ("Acme Photo Paper 40 Pack - PP-F40P", "Acme Print Paper - PPF40P"),
        (
            {"name": "Zenith SD5K card", "brand": "Zenith", "mpn": "SD5K-016"},
            {"name": "Zenith memory card", "brand": "Holding Corp", "mpn": "SD5K016"},
        ),
        ("The Quiet Orchard of Glass Birds", "Quiet Orchard of Glass Birds, The"),
        ("美的 电饭煲 MB-FS4017 4升", "正品包邮 美的MB-FS4017电饭煲"),
    ],
)
def test_offers_of_one_thing_join(shelf, one, other):
    shelf.put(one, source="a")
    shelf.put(other, source="b")
    assert [len(card.offers) for card in shelf.cards()] == [2]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HUAWEI Mate 70 12GB+256GB", "华为Mate70 12+512G"),
        ("HUAWEI Mate 70 12GB+512GB", "华为Mate70 16+512G"),
        ("HUAWEI Mate 70 Pro 12GB+512GB", "HUAWEI Mate 70 Pro+ 12GB+512GB"),
        ("HUAWEI Mate70 12GB+512GB", "HUAWEI Mate70 Pro 12GB+512GB"),
        ("HUAWEI Mate 70", "HUAWEI Mate 70 12GB+512GB"),
        ("HUAWEI Mate70", "HUAWEI Mate70 手机壳"),
        ("华为 Mate70 手机壳", "华为 Mate70 钢化膜"),
        ("Apple iPhone 15 128GB", "Apple iPhone 15 128GB Refurbished"),
        ("Apple iPhone 15 128GB Blue", "苹果 iPhone 15 128G 黑色"),
        ("Apple iPad Air 11 128GB", "Apple iPad Pro 11 128GB"),
        ("Samsung Galaxy A15 4G 128GB", "Samsung Galaxy A15 5G 128GB"),
        ("Samsung Smartphone", "Samsung Smartphone"),
        ("USB cable", "USB cable"),
        ("速联 300M 双频无线路由器 R7", "迅达 300M 双频无线路由器"),
        ("Canon IXUS 700 数码相机", "Canon PowerShot SX700 数码相机"),
        ("三星 MLT-D101S 黑色硒鼓", "彩印 硒鼓 三星 MLT-D101S 黑色"),
        ("Sony WH-1000XM5 Headphones", "Sony WH-1000XM5 Ear Pads"),
        ("Sony WH-1000XM5 Headphones", "Sony WH-1000XM4 Headphones"),
        ("Kingston ValueRAM 2GB DDR2 memory module", "Kingston ValueRAM 1GB DDR2 memory module"),
        ("Apple iPhone 7 256GB Gold", "Apple iPhone 7 256GB Rose Gold"),
        ("Apple iPhone 7 32GB (Sprint)", "Apple iPhone 7 32GB (Verizon)"),
        ("Acme 12 in. x 60 in. Round Metal Pipe", "Acme 12 in. x 36 in. Round Metal Pipe"),
        ("Acme Cat5e Booted Network Patch Cable", "Acme Cat6 Booted Network Patch Cable"),
        ("Acme Slim Hard Laptop Sleeve - Black", "Acme Slim Hard Laptop Sleeve - Melon"),
        ("Acme Slim Hard Laptop Sleeve - Blue", "Acme Slim Hard Laptop Sleeve - Blue, Orange"),
        ("Acme Black Disc Player - DP820X", "Acme Disc Player - DP820X/L"),
        ("Apple AirPods Pro Wireless Earbuds", "苹果 AirPods 无线耳机"),
        ("Apple AirPods Pro 2 Wireless Earbuds", "苹果 AirPods Pro 2 耳机保护套"),
        ("Apple AirPods 3 Wireless Earbuds", "苹果 AirPods 4 无线耳机"),
        ("Huawei Wireless Earbuds", "华为 无线耳机"),
        ("Acme Fuser Unit 50000 pages", "Acme Belt Unit 50000 pages"),
        ("云朵 单肩包 12A522 驼色", "云朵 单肩包 12A522 米色"),
        (DRILL, "Acme Battery for Cordless Drill DX500"),
        (DRILL, "Acme Cordless Drill DX500 Pro"),
        (DRILL, "Acme Cordless Drill KT720"),
        ("Acme Drill DX500W White", "Acme Drill DX500B"),
        ("Acme Ink Cartridge IC40", "Acme Ink Cartridge IC40 3-Pack"),
        ("Acme Front Load Gas Dryer", "Acme Front Load Electric Dryer"),
        ("Moon Harbour Chronicles, Volume 1", "Moon Harbour Chronicles, Volume 2"),
        ("飞跃 跑步鞋 12031094 黑色 37", "飞跃 跑步鞋 12031094 黑色 38"),
        ({"name": DRILL, "gtin": GTIN}, {"name": DRILL, "gtin": "4006381333948"}),
        ({"name": "Pencil", "gtin": "0" * 13}, {"name": "Sofa", "gtin": "0" * 13}),
        ({"name": "Pencil", "gtin": "4006381333932"}, {"name": "Sofa", "gtin": "4006381333932"}),
        ({"name": "iPhone 15 128GB", "gtin": GTIN}, {"name": "iPhone 15 256GB", "gtin": GTIN}),
        (
            {"name": "Drill", "brand": "Acme", "mpn": "DX500"},
            {"name": "Drill", "brand": "Zenith", "mpn": "DX500"},
        ),
    ],
)
def test_different_things_stay_apart(shelf, one, other):
    shelf.put(one, source="a")
    shelf.put(other, source="b")
    assert len(shelf.cards()) == 2


def test_offers_of_one_source_never_join(shelf):
    shelf.put(*({"name": DRILL, "gtin": GTIN, "sku": sku} for sku in "12"), source="a")
    shelf.put({"name": DRILL, "gtin": GTIN}, source="b")
    assert sorted(len(card.offers) for card in shelf.cards()) == [1, 2]


def test_a_vague_offer_does_not_bridge_two_variants(shelf):
    for source, ram in (("a", "12GB+"), ("b", ""), ("c", "16GB+")):
        shelf.put({"name": f"HUAWEI Mate 70 {ram}512GB", "sku": "1"}, source=source)
    assert len(shelf.groups()) == 3


@pytest.mark.parametrize(
    ("names", "families"),
    [
        (["华为Mate 70(12GB/256GB)", "HUAWEI Mate70 12+512G 黑色", "HUAWEI Mate 70 5G"], 1),
        (["Sony WH-1000XM5 Black", "Sony WH-1000XM5 Silver"], 1),
        (["小米MIX Fold 手机", "Xiaomi MIX FOLD 12GB+512GB"], 1),
        (["华为Mate XT 非凡大师 16GB+512GB", "HUAWEI Mate XT非凡大师 16GB+1TB"], 1),
        (["华为Mate 70", "华为Mate 70 Pro", "华为Mate 70 Pro+", "华为Mate 70 手机壳"], 4),
        (["华为 5G手机 8GB+128GB", "华为 5G手机 12GB+256GB"], 2),
        (["Samsung Smartphone", "Samsung Smartphone", "Mug 2", "Mug 2"], 4),
    ],
)
def test_families(shelf, names, families):
    shelf.put(*({"name": name, "sku": str(n)} for n, name in enumerate(names)))
    assert len({card.family for card in shelf.cards()}) == families


def test_a_merged_id_redirects_and_returns_when_the_offers_part(shelf):
    first = shelf.add({"name": DRILL, "sku": "1"}, source="a")
    second = shelf.add({"name": "Garden hose", "sku": "2"}, source="b")
    shelf.drain()
    shelf.put({"name": DRILL, "sku": "2"}, source="b")
    assert (shelf.read(products.current_id, second), shelf.drain()) == (first, {first, second})
    shelf.put({"name": "Garden hose", "sku": "2"}, source="b")
    assert [card.id for card in shelf.cards()] == [first, second]


def test_a_product_keeps_its_id_when_its_first_source_goes(shelf):
    first = shelf.add(DRILL, source="a")
    shelf.put(DRILL, source="b")
    shelf.change(store.remove_site_offers, shelf.site("a"))
    shelf.put(DRILL, source="c")
    assert [(card.id, len(card.offers)) for card in shelf.cards()] == [(first, 2)]


def test_decisions_survive_recrawls_and_each_other(shelf):
    def crawl(price):
        rows = {"a": DRILL, "b": DRILL, "c": "Bohrmaschine"}
        return [
            shelf.add({"name": name, "sku": "1", "price": price}, source=source, page=page)
            for page, (source, name) in enumerate(rows.items())
        ]

    a, b, c = crawl(1)
    assert merge_products(shelf.home, c, b) == a
    assert split_offer(shelf.home, b) == b
    shelf.change(store.retire_pages, [0, 1, 2])
    crawl(2)
    assert [[offer.id for offer in card.offers] for card in shelf.cards()] in (
        [[a, c], [b]],
        [[c, a], [b]],
    )
    merge_products(shelf.home, a, b)
    assert len(shelf.cards()) == 1
    for refused in (lambda: split_offer(shelf.home, 99), lambda: merge_products(shelf.home, a, 99)):
        with pytest.raises(UserError, match="99"):
            refused()


def test_ambiguous_offers_wait_for_review(shelf):
    black, white = shelf.put("iPhone 15 128GB Black", "iPhone 15 128GB White", source="a").offer_ids
    plain = shelf.add("iPhone 15 128GB", source="b")
    pairs = doubtful(shelf.home, 10)
    assert {(pair.one.id, pair.other.id) for pair in pairs} == {(black, plain), (white, plain)}
    keep_apart(shelf.home, black, plain)
    assert shelf.read(products.current_id, plain) == white
    assert doubtful(shelf.home, 10) == []


def test_commands(shelf, specseek):
    one, other = shelf.add(DRILL, source="a"), shelf.add("Bohrmaschine", source="b")
    assert specseek("merge", one, other).stdout == f"{one}\n"
    assert specseek("split", other).stdout == f"{other}\n"
    assert "only one" in specseek("split", other, status=1).stderr


def random_row(chance):
    name = chance.choice(
        [
            "HUAWEI Mate 70{edition} {memory}512GB {colour}",
            "华为Mate70{edition} {memory}256G",
            "Acme {colour} Drill DX{number}",
            "Acme Cordless Drill - DX{number}BK",
            "Acme Heavy Steel Garden {colour} Spade",
        ]
    ).format(
        edition=chance.choice(["", " Pro"]),
        memory=chance.choice(["", "12GB+", "16GB+"]),
        colour=chance.choice(["", "Black", "White"]),
        number=chance.choice([500, 700]),
    )
    return {"name": name, "gtin": chance.choice([None] * 9 + [GTIN])}


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_arrival_ends_the_same(shelf, seed, tmp_path, monkeypatch):
    """One batch for each source, against single rows with edits, absences and crowded blocks."""
    monkeypatch.setattr(incremental, "BACKLOG_STEP", 2)
    chance = random.Random(seed)
    offers = [(s, random_row(chance) | {"sku": str(n)}) for s in "abcd" for n in range(7)]
    with_edits = seed % 2
    if not with_edits:
        monkeypatch.setattr(blocks, "MOST_OFFERS_PER_HINT", 4)
        monkeypatch.setattr(blocks, "MOST_OFFERS_PER_IDENTIFIER", 5)
    for source in "abcd":
        shelf.put(*(row for each, row in offers if each == source), source=source)
    with Home(tmp_path / "other") as home:
        other = type(shelf)(home)
        for source, row in chance.sample(offers, 14 * with_edits):
            id = other.add(random_row(chance) | {"sku": row["sku"]}, source=source)
            if chance.random() < 0.3:
                other.change(store.retire_offers, [id])
        for source, row in chance.sample(offers, len(offers)):
            other.put(row, source=source)
        assert other.groups() == shelf.groups()
        assert len(shelf.groups()) < len(offers)
        assert sorted(c.name for c in other.cards()) == sorted(c.name for c in shelf.cards())
        assert all(other.read(products.current_id, id) for id in other.drain())
