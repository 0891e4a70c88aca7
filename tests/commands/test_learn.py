import json

import pytest

from catalog.sites import add_site, site_named
from crawler.extract.rules import parse_rules

VALUES = ("name=Lamp 1", "price=11", "Shade=Tint 1")


@pytest.fixture
def pages(tmp_path):
    paths = [tmp_path / f"lamp{number}.html" for number in (1, 2, 3)]
    for number, path in enumerate(paths, 1):
        path.write_text(
            f"<html><body><div class='t'>Lamp {number}</div><div class='c'>€{10 + number}</div>"
            f"<p><b>Shade:</b> Tint {number}</p></body></html>"
        )
    return paths


def test_rules_are_tried_on_other_pages_saved_and_then_used(specseek, pages, tmp_path):
    rules = tmp_path / "lamps.toml"
    done = specseek("learn", pages[0], *VALUES, "-o", rules, "--yes")
    assert done.stdout == rules.read_text()
    assert "Shade: Tint 3" in done.stderr.partition("On other pages")[2]
    [product] = json.loads(specseek("extract", pages[1], "--rules", rules).stdout)["products"]
    assert (product["name"], product["price"], product["currency"]) == ("Lamp 2", 12, "EUR")


def test_nothing_is_saved_without_consent(specseek, pages, tmp_path):
    rules = tmp_path / "lamps.toml"
    done = specseek("learn", pages[0], *VALUES, "-o", rules, status=1, input="")
    assert "--yes" in done.stderr
    assert not rules.exists()


def test_a_sites_rules_are_added_to(specseek, home, pages, tmp_path):
    with home.database.writing() as connection:
        add_site(connection, "http://127.0.0.1:9/", "lamps", rules='currency = "EUR"')
    examples = tmp_path / "examples.jsonl"
    examples.write_text(
        json.dumps({"file": pages[0].name, "values": {"name": "Lamp 1", "price": 11}})
    )
    specseek("learn", "--examples", examples, "--site", "lamps", "--yes")
    with home.database.reading() as connection:
        rules = parse_rules(site_named(connection, "lamps").rules, "lamps")
    assert (rules.currency, list(rules.fields)) == ("EUR", ["name", "price"])
    shown = json.loads(specseek("extract", pages[2], "--site", "lamps").stdout)
    assert shown["products"][0]["price"] == 13


def test_bad_input_names_the_cause(specseek, pages):
    assert "give a page first" in specseek("learn", "name=Lamp", status=1).stderr
    assert "values wanted" in specseek("learn", pages[0], status=1).stderr
