import os
import signal

import pytest

from catalog import sites
from catalog.errors import UserError
from catalog.home import Home
from catalog.products import all_details, price_drops
from specseek.demo import tour
from specseek.demo.stock import LANGUAGES, stock_of


def test_the_demo_is_crawled_whole_into_a_catalogue_of_its_own(
    home, background, wait_for, monkeypatch
):
    monkeypatch.setenv("SPECSEEK_DATABASE_URL", str(home.database.url))
    demo = background("demo", "--port", 0, "--no-browser")
    monkeypatch.delenv("SPECSEEK_DATABASE_URL")
    first = demo.search("华为 mate70")[0]
    assert {offer["currency"] for offer in first["offers"]} == {"CNY", "USD"}
    assert first["thumbnail"]
    assert sites.all_sites(home.database.held()) == []
    with Home(home.path / tour.FOLDER) as own:
        wait_for(lambda: price_drops(own.database.held(), 1))
        details = all_details(own, own.database.held())
        found = {offer.name: offer for detail in details for offer in detail.offers}
    stock = {item.name: item for language in LANGUAGES for item in stock_of(language)}
    assert found.keys() == stock.keys()
    for name, offer in found.items():
        assert stock[name].price in (offer.price, offer.list_price), name
        assert (offer.availability == "in_stock") == stock[name].is_in_stock, name
    assert demo.end(signal.SIGINT) == 0


def test_each_start_is_empty_and_only_one_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for _ in range(2):
        with tour.empty_home(tmp_path / "demo") as home, home.database.writing() as connection:
            assert sites.all_sites(connection) == []
            sites.source_named(connection, "shop")
            with pytest.raises(UserError, match="running already"), tour.empty_home(home.path):
                pass


def test_a_folder_that_is_not_the_demos_is_left_alone(tmp_path):
    (mine := tmp_path / "demo" / "specseek.db").parent.mkdir()
    mine.write_text("mine")
    with pytest.raises(UserError, match="not made by the demo"), tour.empty_home(mine.parent):
        pass
    assert mine.read_text() == "mine"
