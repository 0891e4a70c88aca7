import asyncio

import pytest
from msgspec.structs import replace

from catalog import clock, jobs, pages, sites
from catalog.details import all_details
from catalog.products import cards
from catalog.site_changes import register
from catalog.sites import SiteOptions
from catalog.tables.base import fingerprint
from crawler.client import Client
from crawler.politeness import Fetcher
from crawler.run import Run
from crawler.scope import Scope
from indexer.results import Request
from specseek.indexing import make_searchable
from specseek.searching import open_searcher
from tests.crawler.crawls.shop import Shop


@pytest.fixture
def shop():
    server = Shop().start()
    yield server
    server.stop()


@pytest.fixture
def elsewhere():
    """A second server, outside the shop's scope."""
    server = Shop().start()
    yield server
    server.stop()


class Operator:
    """Crawls in this process, which spares each test the start of Scrapy."""

    def __init__(self, home, shop):
        self.home, self.shop = home, shop
        self.site_id = register(home, shop.url, "shop", options=SiteOptions(delay=0)).id
        self.configure(backoff=0)

    @property
    def site(self):
        return sites.site_by_id(self.home.database.held(), self.site_id)

    def configure(self, **settings):
        crawl = replace(self.home.settings.crawl, **settings)
        self.home.settings = replace(self.home.settings, crawl=crawl)

    def change(self, **fields):
        with self.home.database.writing() as connection:
            sites.update_site(connection, self.site_id, **fields)

    def set_options(self, **options):
        self.change(options=replace(self.site.options, **options))

    def crawl(self, mode="full", ends="done", **arguments):
        self.shop.asked.clear()
        with self.home.database.writing() as connection:
            job = jobs.start_now(connection, "crawl", self.site_id, {"mode": mode, **arguments})
        asyncio.run(self._run(job))
        job = jobs.get(self.home.database.held(), job.id)
        assert job.state == ends, (job.message, job.stats)
        return job

    def offers(self):
        with self.home.database.reading() as connection:
            details = list(all_details(self.home, connection))
        return [offer for detail in details for offer in detail.offers]

    def prices(self):
        offers = self.offers()
        assert len({offer.name for offer in offers}) == len(offers), [o.url for o in offers]
        return {offer.name: offer.price for offer in offers}

    def search(self, query):
        """The cards of full matches, once the index has caught up."""
        make_searchable(self.home)
        result = open_searcher(self.home).search(Request(query=query, limit=50, fold=False))
        return cards(self.home.database.held(), [hit.id for hit in result.hits if not hit.partial])

    def page(self, path):
        key = fingerprint(self.shop.url + path)
        return pages.by_key(self.home.database.held(), self.site_id, [key])[key]

    async def _run(self, job):
        site, settings = self.site, self.home.settings.crawl
        scope = Scope(site.url, site.options)
        client = Client(settings, allow_private=scope.is_private)
        try:
            fetcher = Fetcher(client.send, scope, settings, site.options.delay)
            await Run(self.home, job, site, fetcher).run()
        finally:
            await client.close()


@pytest.fixture
def operator(home, shop):
    return Operator(home, shop)


@pytest.fixture
def let_pass(monkeypatch):
    """Moves the stored clock forward."""

    def move(seconds):
        now = clock.now
        monkeypatch.setattr(clock, "now", lambda: now() + seconds)

    return move
