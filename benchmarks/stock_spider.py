"""What one would write in an afternoon: the peer of `benchmarks.crawling`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import extruct
from scrapy.http import TextResponse
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class StockSpider(CrawlSpider):
    name = "stock"
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)
    custom_settings = {  # noqa: RUF012
        "DOWNLOAD_DELAY": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 8,  # as specseek
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }

    def __init__(self, url: str, **more: Any) -> None:
        self.start_urls = [url]
        self.allowed_domains = [str(urlsplit(url).hostname)]
        super().__init__(**more)

    def parse_page(self, response: TextResponse) -> Iterator[dict[str, Any]]:
        markup = extruct.extract(response.text, response.url, errors="ignore")
        yield {"url": response.url, "name": response.css("h1::text").get(), **markup}
