"""A small bilingual shop, searched as a visitor would."""

from decimal import Decimal

import pytest

from catalog.curation import add_rule
from catalog.home import Home
from catalog.products import cards
from catalog.rows import Row
from catalog.sites import source_named
from catalog.store import store_rows
from indexer.engines import open_engine
from indexer.results import Request
from indexer.searcher import Searcher
from indexer.sync import sync


def item(sku, name, price=None, currency="CNY", **more):
    amount = price and Decimal(price)
    return Row(sku=sku, name=name, price=amount, currency=price and currency, **more)


def phone(sku, name, price, battery, screen, currency="CNY", **more):
    specs = {"Battery": f"{battery} mAh", "Screen size": f"{screen} inches"}
    return item(sku, name, price, currency, category="Phones", specs=specs, **more)


STOCK = [
    phone("x100", "vivo X100 12GB+256GB 5G手机", 3999, 5000, 6.78),
    phone("x100pro", "vivo X100 Pro 16GB+512GB 5G手机", 5499, 5400, 6.78),
    phone("x100plus", "vivo X100 Pro+ 16GB+1TB 5G手机", 6999, 5500, 6.82),
    phone("y100", "vivo Y100 8GB+128GB 手机", 1399, 4600, 6.38),
    phone("plus12", "一加12 16GB+512GB 手机", 4799, 5400, 6.82),
    phone("plus11", "一加11 12GB+256GB 手机", 2999, 5000, 6.7),
    phone("magic6", "荣耀Magic6 12GB+512GB 手机", 2899, 5450, 6.78),
    phone("magic7", "荣耀Magic7 12GB+256GB 手机", None, 5650, 6.78),
    phone("ip13", "Apple iPhone 13 128GB", 499, 3227, 6.1, "USD", gtin="0194252707197"),
    phone("ip13mini", "Apple iPhone 13 mini 128GB", 429, 2406, 5.4, "USD"),
    phone("ip13max", "Apple iPhone 13 Pro Max 256GB", 799, 4352, 6.68, "USD", mpn="MLKR3LL/A"),
    item("ip13case", "iPhone 13 Case", 12, "USD"),
    item("ip13thing", "Gizmo for iPhone 13", 9, "USD"),
    item("x100case", "vivo X100 手机壳", 29),
    item("x100thing", "磁吸引磁片 适用于vivo X100", 9),
    item("qc45", "Bose QC-45 Wireless Headphones", 279, "USD", brand="Bose"),
    item("qc35", "Bose QC-35 Wired Headphones", 149, "USD", brand="Bose"),
    item("buds", "Bose Sport Wireless Earbuds", 129, "USD", brand="Bose"),
    item("crepe", "Crêpe Maker with Nonstick Plate", 39, "USD", category="Kitchen > Griddles"),
    item("wash", "Compact Dishwasher", 329, "USD", description="Quiet enough for a studio."),
    item("lamp", "Studio Lamp, Bed Side", 25, "USD"),
    item("card", "Memory Stick 512GB Speedy", 45, "USD"),
    item("cooker", "苏泊尔 智能电饭煲 4L", 299, brand="苏泊尔", category="厨房电器 > 电饭煲"),
    item("flask", "不锈钢保温杯 500ml", 59),
    item("printer", "爱普生 彩色喷墨打印机", 899, brand="爱普生"),
    item("fridge", "海尔 双门冰箱", 1599),
    item("magnet", "卡通冰箱贴", 5),
    item("beef", "牛眼柔光灯", 49),
]


class Shop:
    def __init__(self, home, rows):
        self.home = home
        self.stock(rows)

    def stock(self, rows, source="corner"):
        with self.home.database.writing() as connection:
            store_rows(self.home, connection, source_named(connection, source).id, rows)
        engine = open_engine(self.home)
        sync(self.home, engine)
        self.searcher = Searcher(self.home, engine)

    def rule(self, *rule):
        with self.home.database.writing() as connection:
            add_rule(connection, *rule)

    def search(self, query, **options):
        return self.searcher.search(Request(query=query, **{"fold": False, "limit": 30} | options))

    def skus(self, query, partial=False, **options):
        hits = [hit.id for hit in self.search(query, **options).hits if hit.partial == partial]
        return [card.offers[0].sku for card in cards(self.home.database.held(), hits)]

    def suggestions(self, text):
        return [each.text for each in self.searcher.suggest(text)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("shop")) as home:
        yield Shop(home, STOCK)


@pytest.fixture
def own_shop(home, monkeypatch):
    """One that a test may change, and that notices new rules at once."""
    monkeypatch.setattr("indexer.query.context.RULES_CHECK_SECONDS", 0)
    return Shop(home, STOCK)
