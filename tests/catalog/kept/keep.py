"""`python -m tests.catalog.kept.keep` saves a small database of the current format, as SQL.

Run it for each format that is released, and never change the file afterwards. The migration tests
bring every one of them up to date.
"""

import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from catalog import jobs, sites
from catalog.home import Home
from catalog.migrations import known_versions
from catalog.rows import Row
from catalog.store import store_rows

PHONE = "华为 Mate 70 12GB+512GB 😀"


def fill(home):
    with home.database.writing() as connection:
        shop = sites.add_site(connection, "https://shop.example/", "shop", schedule="6h")
        feed = sites.source_named(connection, "商店")
        for site, price in ((shop, "5999"), (shop, "5499.50"), (feed, "5599")):
            phone = Row(
                name=PHONE,
                sku="007",
                brand="华为",
                gtin="0012345678905",
                price=Decimal(price),
                currency="CNY",
                specs={"电池容量": "5300mAh"},
            )
            store_rows(home, connection, site.id, [phone, Row(name="Kettle", sku=site.name)])
        job = jobs.request(connection, "crawl", shop.id, {"mode": "full"})
        jobs.finish(connection, job.id, "done", {"pages": 2})


def keep():
    with TemporaryDirectory() as folder:
        with Home(Path(folder)) as home:
            fill(home)
        with closing(sqlite3.connect(Path(folder, "specseek.db"))) as raw:
            text = "\n".join(raw.iterdump()).replace(" \n", "\n")
    Path(__file__).with_name(f"{known_versions()[-1]}.sql").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    keep()
