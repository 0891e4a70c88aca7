"""One polite, guarded fetch of a page that the operator names, outside any crawl."""

import asyncio
from urllib.parse import urlsplit

from catalog.errors import UserError
from catalog.settings import Settings
from catalog.sites import SiteOptions
from catalog.urls import canonical, is_private_host
from crawler.client import Client
from crawler.exchange import FetchError, Reply
from crawler.extract import Page, decode
from crawler.politeness import Fetcher
from crawler.scope import Scope


def fetch_page(url: str, settings: Settings, encoding: str | None = None) -> Page:
    url = canonical(url)
    scope = Scope(url, SiteOptions(private=is_private_host(urlsplit(url).hostname or "")))
    try:
        reply = asyncio.run(_fetch(url, scope, settings))
    except FetchError as error:
        raise UserError(f"Cannot fetch the page: {error}.") from error
    if reply.status != 200:
        raise UserError(f"Cannot fetch the page: {reply.url} answers {reply.status}.")
    html = decode(reply.body, reply.headers.get("content-type"), encoding)
    return Page(canonical(reply.url), html)


async def _fetch(url: str, scope: Scope, settings: Settings) -> Reply:
    client = Client(settings.crawl, allow_private=scope.is_private)
    try:
        # Somebody is waiting, and robots.txt with one page is no load.
        return await Fetcher(client.send, scope, settings.crawl, delay=0).get(url, "page")
    finally:
        await client.close()
