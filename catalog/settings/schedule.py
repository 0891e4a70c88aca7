"""Settings of the scheduler: the `[schedule]` table."""

from typing import Annotated

from msgspec import Meta

from catalog.settings.section import Section


class ScheduleSettings(Section, frozen=True):
    every: Annotated[
        str,
        Meta(
            description="The schedule of a site that has none of its own: an interval such as"
            " `6h`, a cron line, or `never`."
        ),
    ] = "1d"
    time_zone: Annotated[
        str, Meta(description="The zone of cron lines that name none, such as `Asia/Shanghai`.")
    ] = "UTC"
    parallel_sites: Annotated[
        int, Meta(ge=1, description="How many sites are crawled at once, without Scrapyd.")
    ] = 4
    full_crawl_days: Annotated[
        int,
        Meta(ge=0, description="Days between full crawls. Scheduled runs between are incremental."),
    ] = 7
    stuck_seconds: Annotated[
        int, Meta(ge=1, description="A run with no heartbeat for this long is ended.")
    ] = 300
    history_days: Annotated[
        int, Meta(ge=1, description="Days for which the records of past runs are kept.")
    ] = 180
