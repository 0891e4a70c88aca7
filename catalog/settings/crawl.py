"""Settings of the crawler: the `[crawl]` table."""

from typing import Annotated

from msgspec import Meta

from catalog.settings.section import Section


class CrawlSettings(Section, frozen=True):
    contact: Annotated[
        str,
        Meta(
            pattern=r"\A[ -~]{0,200}\Z",
            description="A web or email address, in ASCII, where sites can reach you."
            " It is sent in the user agent.",
        ),
    ] = ""
    delay: Annotated[
        float,
        Meta(
            ge=0, le=3600, description="Seconds between requests to a host, unless a site has one."
        ),
    ] = 1.0
    concurrency: Annotated[
        int, Meta(ge=1, le=64, description="Most requests open at once in one crawl.")
    ] = 8
    timeout: Annotated[float, Meta(gt=0, description="Seconds that one request may take.")] = 30.0
    backoff: Annotated[
        float,
        Meta(
            ge=0,
            le=30,
            description="Seconds before the first retry, and before a missing page is checked"
            " again. Each further retry waits twice as long.",
        ),
    ] = 2.0
    max_pages: Annotated[
        int, Meta(ge=1, description="Most pages in one run, unless a site has its own budget.")
    ] = 1_000_000
    hold_days: Annotated[
        int,
        Meta(
            ge=0,
            description="Days after which a site-wide loss of pages, or of a field other than the"
            " price, is believed.",
        ),
    ] = 7
    down_hours: Annotated[
        int, Meta(ge=0, description="Hours that a site must stay down before it is demoted.")
    ] = 24
    snapshot_days: Annotated[
        int,
        Meta(
            ge=0,
            description="Days that a page's source is kept once it stops being seen. 0 keeps none.",
        ),
    ] = 90
    snapshot_megabytes: Annotated[
        int, Meta(ge=1, description="Most compressed page source kept for one site.")
    ] = 2000
    browser: Annotated[
        str,
        Meta(
            description="Chromium's path, for rendered sites."
            " Empty looks on PATH, then asks Playwright."
        ),
    ] = ""
