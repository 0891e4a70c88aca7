from decimal import Decimal

import pytest

from catalog import clock, pending, products, store
from catalog.rows import Row
from catalog.sites import source_named


class Shelf:
    """A catalogue behind a few short calls, each in a transaction of its own."""

    def __init__(self, home):
        self.home = home

    def put(self, *rows, source="shop", page=None, **options):
        """A row is a name, or a dict of fields."""
        with self.home.database.writing() as connection:
            site = source_named(connection, source)
            rows = list(map(self.row, rows))
            return store.store_rows(self.home, connection, site.id, rows, page_id=page, **options)

    def add(self, row, **options):
        return self.put(row, **options).offer_ids[0]

    @staticmethod
    def row(fields):
        fields = {"name": fields} if isinstance(fields, str) else dict(fields)
        for name in {"price", "list_price"} & fields.keys():
            fields[name] = Decimal(str(fields[name]))
        return Row(**fields)

    def change(self, function, *arguments):
        with self.home.database.writing() as connection:
            return function(self.home, connection, *arguments)

    def read(self, function, *arguments):
        with self.home.database.reading() as connection:
            return function(connection, *arguments)

    def indexables(self, ids):
        return list(self.read(products.indexables, ids))

    def site(self, name="shop"):
        with self.home.database.writing() as connection:
            return source_named(connection, name).id

    def cards(self):
        return self.read(products.cards, self.read(products.product_ids))

    def detail(self, id):
        return self.read(lambda connection: products.detail(self.home, connection, id))

    def groups(self):
        """Each product as the set of its offers' sources and SKUs."""
        store.recompose_if_outdated(self.home)
        return {frozenset((o.source, o.sku) for o in card.offers) for card in self.cards()}

    def drain(self):
        """The products that were pending."""
        with self.home.database.writing() as connection:
            taken = pending.take(connection, 10**6)
            pending.done(connection, [id for id, _ in taken])
        return {product for _, product in taken}


@pytest.fixture
def home(each_database, home):
    return home


@pytest.fixture
def shelf(home):
    return Shelf(home)


@pytest.fixture
def pass_days(monkeypatch):
    def advance(days):
        later = clock.now() + days * clock.DAY
        monkeypatch.setattr(clock, "now", lambda: later)

    return advance
