"""`python -m crawler JOB_ID` runs one crawl job, in a process of its own."""

import gc
import sys


def _main(job_id: str) -> None:
    gc.disable()  # imports make no garbage worth looking for
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from crawler.spider import SiteSpider

    gc.freeze()
    gc.enable()
    settings = Settings()
    settings.setmodule("crawler.settings", priority="project")
    settings.set("EXTENSIONS_BASE", {})  # nobody reads a job's feeds or Scrapy's stats
    process = AsyncCrawlerProcess(settings)
    process.crawl(SiteSpider, job=job_id)
    process.start()


if __name__ == "__main__":
    _main(sys.argv[1])
