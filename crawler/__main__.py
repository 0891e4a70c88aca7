"""`python -m crawler JOB_ID` runs one crawl job, in a process of its own."""

import gc
import logging
import os
import sys
import time
from pathlib import Path

_POLL_SECONDS = 0.02


def _awaited_job(file: Path) -> str:
    """For `--job-file FILE`, from a parent that had no job yet. We die with that parent."""
    while not (line := file.read_text()).endswith("\n"):
        time.sleep(_POLL_SECONDS)
    file.unlink()  # the parent cannot if it is killed
    return line.strip()


def _main(*arguments: str) -> None:
    gc.disable()  # imports make no garbage worth looking for
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from crawler.spider import SiteSpider

    gc.freeze()
    gc.enable()
    logging.disable(logging.INFO)  # or Scrapy makes a record of each request, only to drop it
    settings = Settings()
    settings.setmodule("crawler.settings", priority="project")
    settings.set("EXTENSIONS_BASE", {})  # nobody reads a job's feeds or Scrapy's stats
    job_id = _awaited_job(Path(arguments[1])) if arguments[0] == "--job-file" else arguments[0]
    process = AsyncCrawlerProcess(settings)
    process.crawl(SiteSpider, job=job_id)
    process.start()


if __name__ == "__main__":
    _main(*sys.argv[1:])
    os._exit(0)  # all is committed and closed, and the caller would wait while Python tidies up
