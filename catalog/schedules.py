"""When a site is crawled: an interval such as `6h`, a five-field cron line, or `never`."""

import re
from datetime import datetime
from difflib import get_close_matches
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError

from catalog.clock import DAY, HOUR, MINUTE
from catalog.errors import UserError

NEVER = "never"
LONGEST_INTERVAL = 366 * DAY
MOST_SCHEDULE_CHARACTERS = 100

_UNITS = {
    spelling: seconds
    for seconds, spellings in {
        1: "s sec secs second seconds 秒",
        MINUTE: "m min mins minute minutes 分 分钟",
        HOUR: "h hr hrs hour hours 时 小时",
        DAY: "d day days 天",
        7 * DAY: "w week weeks 周",
    }.items()
    for spelling in spellings.split()
}
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "1w"} | {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?) ?([^\W\d]+) ?")
_CRON_FIELDS = 5


def next_run(schedule: str, time_zone: str, after: int) -> int | None:
    """The first moment past `after` that the schedule names, or None if there is none."""
    zone = zone_named(time_zone)
    if len(schedule) > MOST_SCHEDULE_CHARACTERS:
        raise UserError(f"A schedule has at most {MOST_SCHEDULE_CHARACTERS} characters.")
    text = " ".join(schedule.lower().split())
    text = _NAMED.get(text, text)
    if text == NEVER:
        return None
    if (seconds := _interval(text)) is not None:
        return after + seconds
    if len(text.split()) != _CRON_FIELDS:
        raise UserError(
            f"{schedule!r} is not a schedule. Give an interval such as 30m, 6h or 1d,"
            f" a cron line such as '0 3 * * *', or '{NEVER}'."
        )
    try:
        return int(next(CronSim(text, datetime.fromtimestamp(after, zone))).timestamp())
    except CronSimError as error:
        raise UserError(f"{schedule!r} is not a cron line: {error}.") from error
    except StopIteration:
        raise UserError(f"The cron line {schedule!r} names a time that never comes.") from None


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        zones = {zone.rpartition("/")[2].lower(): zone for zone in sorted(available_timezones())}
        close = get_close_matches(name.rpartition("/")[2].lower(), zones, n=1, cutoff=0.8)
        advice = f"Did you mean {zones[close[0]]}?" if close else "Give one like Asia/Shanghai."
        raise UserError(f"{name!r} is not a time zone. {advice}") from error


def _interval(text: str) -> int | None:
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNITS for _, unit in amounts):
        return None
    seconds = sum(float(number) * _UNITS[unit] for number, unit in amounts)
    if not 1 <= seconds <= LONGEST_INTERVAL:
        raise UserError(f"An interval is from 1 second to {LONGEST_INTERVAL // DAY} days: {text}")
    return round(seconds)
