import json

import pytest
from click.testing import CliRunner

from specseek.cli import main

URL = "http://127.0.0.1:9/"


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.output


def test_a_site_is_added_changed_paused_and_removed(tmp_path):
    (rules := tmp_path / "rules.toml").write_text('currency = "EUR"')
    timing = ("--cron", "0 3 * * *", "--time-zone", "Asia/Shanghai", "--delay", "0")
    run("add", URL, "--name", "商店", *timing, "--deny", "a", "--deny", "b", "--rules", str(rules))
    assert "0 3 * * * Asia/Shanghai" in run("sites")

    run("change", "商店", "--every", "6h", "--max-pages", "50", "--reset", "rules")
    site = json.loads(run("sites", "--json"))
    assert (site["schedule"], site["rules"]) == ("6h", "")
    assert [site["options"][key] for key in ("delay", "deny", "max_pages")] == [0, ["a", "b"], 50]

    run("pause", "商店")
    assert "paused" in run("status")
    assert "no site to crawl" in run("crawl", status=1)
    run("resume", "商店")
    assert "due" in run("status")
    assert "not being crawled" in run("stop", "商店")
    run("remove", "商店", input="n\n", status=1)
    run("remove", "商店", "--yes")
    assert "No sites yet" in run("status")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", URL, "--every", "often"], "not a schedule"),
        (["add", URL, "--rules", "missing.toml"], "missing.toml"),
        (["add", URL, "--delay", "-1"], "delay"),
        (["crawl", "nobody"], "no site named"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    assert cause in run(*arguments, status=1)
