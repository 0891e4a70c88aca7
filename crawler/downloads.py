"""Joins Scrapy's downloader to our guarded client, so that users' middlewares see each request."""

import asyncio
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from crawler.client import Client
from crawler.exchange import Ask, FetchError, Reply, Stopped

_KEPT_HEADERS = ("content-type", "etag", "last-modified", "location", "retry-after", "x-robots-tag")


class Downloads:
    """The transport of a crawl."""

    def __init__(self, crawler: Crawler, client: Client, concurrency: int) -> None:
        self._crawler = crawler
        self._client = client
        self._connections = asyncio.Semaphore(concurrency)

    async def send(self, ask: Ask) -> Reply:
        method = "GET" if ask.post is None else "POST"
        meta = {"ask": ask, "client": self._client, "verbatim_url": True}
        request = Request(ask.url, method=method, headers=ask.headers, meta=meta)
        assert self._crawler.engine is not None
        try:
            async with self._connections:
                response = await self._crawler.engine.download_async(request)
        except IgnoreRequest as error:
            raise FetchError("ignored", f"a middleware dropped {ask.url}") from error
        except (DownloadCancelledError, RuntimeError) as error:  # the engine is closing
            raise Stopped from error
        headers = {
            name: b"\n".join(values).decode(errors="replace")
            for name in _KEPT_HEADERS
            if (values := response.headers.getlist(name))
        }
        return Reply(ask.url, response.status, headers, response.body)


class GuardedHandler:
    lazy = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls()

    async def download_request(self, request: Request) -> Response:
        if "ask" not in request.meta:
            raise IgnoreRequest(f"{request.url} was not checked against the site's scope")
        headers = {
            name.decode(): b",".join(text).decode() for name, text in request.headers.items()
        }
        reply = await request.meta["client"].send(request.meta["ask"]._replace(headers=headers))
        kept = {name: reply.headers[name] for name in _KEPT_HEADERS if name in reply.headers}
        return Response(request.url, reply.status, kept, reply.body, request=request)

    async def close(self) -> None:
        """The client is the spider's to close."""
