"""Settings of the crawler: the `[crawl]` table."""

from catalog.settings.section import Section


class CrawlSettings(Section, frozen=True):
    pass
