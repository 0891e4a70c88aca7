import pytest

from catalog.errors import UserError
from catalog.settings import load_settings


def load(folder, text, **environment):
    (folder / "specseek.toml").write_text(text, "utf-8-sig")
    return load_settings(folder, environment)


def test_the_environment_wins_over_the_file(tmp_path):
    settings = load(
        tmp_path,
        "stale_days = 3\n[scrapyd]\nslots = 2\n[web]\n",
        SPECSEEK_STALE_DAYS="4",
        SPECSEEK_RATES="USD=7.1, EUR=8",
        SPECSEEK_SCRAPYD_URLS="http://a.example:6800, http://b.example:6800",
        SPECSEEK_SERVICE_HOST="set by a container platform",
    )
    assert (settings.stale_days, settings.rates) == (4, {"USD": 7.1, "EUR": 8})
    assert (settings.scrapyd.slots, len(settings.scrapyd.urls)) == (2, 2)


@pytest.mark.parametrize(
    ("text", "key", "suggestion"),
    [
        ("stale_day = 3", "`stale_day`", "`stale_days` above the first table"),
        ("[web]\ndatabase_url = 'x'", "`web.database_url`", "`database_url` above the first"),
        ("time_zone = 'UTC'", "`time_zone`", "`time_zone` under [schedule]"),
        ("scrapyd_urls = []", "`scrapyd_urls`", "`urls` under [scrapyd]"),
        ("[shedule]\nevery = '1h'", "`shedule.every`", "`every` under [schedule]"),
        ("stale_days = 'soon'", "`stale_days`", "The default is 30."),
        ("[schedule]\nparallel_sites = 0", "`schedule.parallel_sites`", ">= 1"),
        ("[scrapyd]\nurls = ['node:6800']", "`scrapyd.urls[0]`", "http://USER"),
        ("[rates]\nusd = 7", "`rates`", "Write USD"),
        ("[schedule]\nevery = 'often'", "`schedule.every`", "such as 30m"),
        ("[schedule]\ntime_zone = 'Shanghai'", "`schedule.time_zone`", "Asia/Shanghai?"),
        ("\ncurrency = CNY", "line 2", "not valid TOML"),
    ],
)
def test_a_mistake_is_reported_with_its_file_key_and_a_suggestion(tmp_path, text, key, suggestion):
    with pytest.raises(UserError) as caught:
        load(tmp_path, text)
    for part in (str(tmp_path / "specseek.toml"), key, suggestion):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [("SPECSEEK_SCRAPYD_URL", "SPECSEEK_SCRAPYD_URLS"), ("SPECSEEK_STALE_DAYS", "default is 30")],
)
def test_a_mistake_in_the_environment_names_its_variable(tmp_path, name, suggestion):
    with pytest.raises(UserError, match=f"^{name}.*{suggestion}"):
        load(tmp_path, "", **{name: "x"})
