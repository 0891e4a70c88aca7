"""An import from start to end: rows stored, pictures fetched if asked for, and all searchable."""

from catalog.errors import UserError
from catalog.home import Home
from catalog.sites import site_named
from specseek.feeds.feed import Feed
from specseek.feeds.import_report import ImportReport
from specseek.feeds.importer import Importer, ImportOptions
from specseek.progress import progress_bar


def import_feed(home: Home, feed: Feed, options: ImportOptions, *, fetches_images: bool) -> None:
    """Raises `UserError`, after keeping what was good, if the feed was not taken in full."""
    with progress_bar("Importing", "rows") as bar:
        report = ImportReport(feed, options, bar)
        try:
            tally = Importer(home, options, report.remark, report.stored).run(feed)
        except KeyboardInterrupt:
            report.interrupted()
            raise
    if (tally.good or tally.retired) and not options.dry_run:
        from specseek.indexing import make_searchable

        if fetches_images:
            from specseek.crawling import crawl_sites

            sources = [site_named(home.database.held(), name) for name in sorted(tally.sources)]
            crawl_sites(home, sources, {"mode": "images"})
        make_searchable(home)
    report.conclude(tally)
    if tally.fault:
        raise UserError(f"{feed.name}: {tally.fault}.")
    if not (tally.good or tally.retired):
        raise UserError(f"{feed.name} has no row that could be imported.")
