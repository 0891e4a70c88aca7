"""Settings of the Scrapyd nodes: the `[scrapyd]` table."""

from typing import Annotated

from msgspec import Meta

from catalog.settings.section import Section


class ScrapydSettings(Section, frozen=True):
    urls: Annotated[
        tuple[Annotated[str, Meta(pattern="^https?://[^/]")], ...],
        Meta(
            description="The nodes that run crawls, such as `http://USER:PASSWORD@HOST:6800`."
            " Empty means subprocesses on this machine."
        ),
    ] = ()
    project: Annotated[
        str, Meta(description="The key under `[settings]` in each node's `scrapy.cfg`.")
    ] = "default"
    slots: Annotated[
        int,
        Meta(ge=1, description="How many crawls each node runs at once. At most its `max_proc`."),
    ] = 4
    silent_seconds: Annotated[
        int,
        Meta(
            ge=1,
            description="A crawl with no heartbeat for this long, on a node that does not answer,"
            " is handed to another node.",
        ),
    ] = 30
