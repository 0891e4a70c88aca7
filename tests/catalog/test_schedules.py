from datetime import datetime

import pytest

from catalog.errors import UserError
from catalog.schedules import next_run


def at(text):
    return int(datetime.fromisoformat(text).timestamp())


@pytest.mark.parametrize(
    ("schedule", "seconds"),
    [("6h", 21600), ("90 minutes", 5400), ("1h30m", 5400), ("1.5D", 129600), ("2小时", 7200)],
)
def test_an_interval_counts_from_the_last_run(schedule, seconds):
    assert next_run(schedule, "UTC", 1000) == 1000 + seconds


@pytest.mark.parametrize(
    ("line", "zone", "after", "expected"),
    [
        ("0 3 * * *", "Asia/Shanghai", "2026-05-01T00:00Z", "2026-05-01T19:00Z"),
        ("0 3 * * *", "UTC", "2026-05-01T03:00Z", "2026-05-02T03:00Z"),
        ("0 0 * * 0", "UTC", "2026-05-01T00:00Z", "2026-05-03T00:00Z"),  # a Sunday
        # 02:30 does not exist on this night, and happens twice on the next one.
        ("30 2 * * *", "Europe/Berlin", "2026-03-28T12:00Z", "2026-03-29T01:00Z"),
        ("30 2 * * *", "Europe/Berlin", "2026-10-25T00:30Z", "2026-10-26T01:30Z"),
    ],
)
def test_a_cron_line_is_read_in_its_zone(line, zone, after, expected):
    assert next_run(line, zone, at(after)) == at(expected)


def test_never_has_no_next_run():
    assert next_run("Never", "UTC", 0) is None


@pytest.mark.parametrize(
    "schedule",
    ["", "6", "6 fortnights", "0s", "-1h", "999w", "61 * * * *", "0 0 30 2 *", "9" * 500],
)
def test_a_bad_schedule_is_refused(schedule):
    with pytest.raises(UserError):
        next_run(schedule, "UTC", 0)


@pytest.mark.parametrize("zone", ["shanghai", "Asia/Shanghi"])
def test_a_mistyped_zone_gets_a_suggestion(zone):
    with pytest.raises(UserError, match="Did you mean Asia/Shanghai"):
        next_run("0 3 * * *", zone, 0)
