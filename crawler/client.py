"""The only code that opens connections: verified, limited, and kept from private addresses."""

import errno
import socket
from typing import Any

import aiohttp
from yarl import URL

from catalog.settings.crawl import CrawlSettings
from catalog.urls import is_private_address
from crawler.exchange import Ask, FetchError, Reply
from crawler.robots import AGENT

_VERSION = "0.1"
_LONGEST_HEADER = 64 * 1024
# Known by its text, which survives when the failures of a host's several addresses are joined.
_PRIVATE = "private address refused"


def user_agent(settings: CrawlSettings) -> str:
    contact = f"; +{settings.contact}" if settings.contact else ""
    return f"{AGENT}/{_VERSION} (product search crawler{contact})"


def _public_socket(address_info: Any) -> socket.socket:
    # Judged on the very address that is dialled, so no DNS answer or spelling gets around it.
    family, kind, protocol, _, address = address_info
    if is_private_address(address[0]):
        raise OSError(errno.EACCES, _PRIVATE)
    return socket.socket(family, kind, protocol)


class Client:
    """Follows no redirect, and keeps no cookie: a cookie could switch a shop's currency."""

    def __init__(self, settings: CrawlSettings, *, allow_private: bool) -> None:
        self._timeout = settings.timeout
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                resolver=aiohttp.ThreadedResolver(),
                ttl_dns_cache=300,
                socket_factory=None if allow_private else _public_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": user_agent(settings)},
            timeout=aiohttp.ClientTimeout(total=settings.timeout),
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
        )

    async def send(self, ask: Ask) -> Reply:
        try:
            async with self._session.request(
                "GET" if ask.post is None else "POST",
                URL(ask.url, encoded=True),
                headers=ask.headers,
                data=ask.post,
                allow_redirects=False,
            ) as response:
                return Reply(
                    ask.url, response.status, _headers(response), await _body(response, ask)
                )
        except TimeoutError as error:
            message = f"{ask.url} did not answer within {self._timeout:g} seconds"
            raise FetchError("timeout", message) from error
        except (aiohttp.ClientError, ValueError) as error:
            raise _explained(ask.url, error) from error

    async def close(self) -> None:
        await self._session.close()


def _headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        headers[name] = f"{headers[name]}\n{value}" if name in headers else value
    return headers


async def _body(response: aiohttp.ClientResponse, ask: Ask) -> bytes:
    chunks, size = [], 0
    async for chunk in response.content.iter_any():
        chunks.append(chunk)
        if (size := size + len(chunk)) > ask.most_bytes:
            if ask.truncate:
                break
            raise FetchError("too_large", f"{ask.url} is over {ask.most_bytes // 2**20} MB")
    return b"".join(chunks)


def _explained(url: str, error: Exception) -> FetchError:
    if isinstance(error, aiohttp.ClientSSLError):
        if getattr(error.os_error, "reason", None) == "WRONG_VERSION_NUMBER":
            return FetchError("certificate", f"{url} does not speak HTTPS. Try its http:// address")
        return FetchError("certificate", f"{url} has no valid certificate: {error.os_error}")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError("dns", f"the name {error.host} does not resolve")
    if isinstance(error, aiohttp.ClientConnectorError):
        if _PRIVATE in str(error.os_error):
            return FetchError("private_address", f"{url} is at a private address")
        return FetchError("connection", f"cannot connect to {url}: {error.strerror}")
    if isinstance(error, ValueError):
        return FetchError("bad_address", f"{url} cannot be requested: {error}")
    return FetchError("connection", f"the connection to {url} broke: {error}")
