"""Scrapy's settings. Those of specseek itself are in `catalog.settings`."""

BOT_NAME = "specseek"
SPIDER_MODULES = ["crawler.spider"]
LOG_LEVEL = "WARNING"

# Only HTTP and HTTPS, and only through the guarded client.
DOWNLOAD_HANDLERS_BASE: dict[str, str] = {}
DOWNLOAD_HANDLERS = dict.fromkeys(("http", "https"), "crawler.downloads.GuardedHandler")

# `crawler.politeness` does robots.txt, pacing, retries and redirects, and checks every hop.
# Scrapy's own middlewares would ignore `Crawl-delay` and `Retry-After`, and skip those checks.
DOWNLOADER_MIDDLEWARES_BASE: dict[str, int] = {}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = 128
DOWNLOAD_DELAY = 0

# Among those left out are the telnet console and the remote control, which run any code.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
