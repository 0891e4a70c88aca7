"""Believes a forwarded address and scheme, but only from the proxies that the operator named."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from ipaddress import ip_address, ip_network
from typing import Any

from catalog.errors import UserError

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]


def proxy_test(proxies: Sequence[str]) -> Callable[[str], bool]:
    try:
        networks = [ip_network(proxy, strict=False) for proxy in proxies]
    except ValueError as error:
        raise UserError(f"In `trusted_proxies` of the [web] settings: {error}") from error

    @lru_cache(10_000)
    def is_proxy(text: str) -> bool:
        try:
            address = ip_address(text)
        except ValueError:
            return False
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in networks)

    return is_proxy


def behind_proxies(application: Application, proxies: Sequence[str]) -> Application:
    """Werkzeug's ProxyFix counts hops and never asks who sent them, so it would believe anyone."""
    is_proxy = proxy_test(proxies)

    def answer(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if is_proxy(environ.get("REMOTE_ADDR", "")):
            # Each proxy appends its peer. All before the last stranger is that stranger's claim.
            hops = environ.get("HTTP_X_FORWARDED_FOR", "").split(",")
            for hop in filter(None, map(str.strip, reversed(hops))):
                environ["REMOTE_ADDR"] = hop
                if not is_proxy(hop):
                    break
            scheme = environ.get("HTTP_X_FORWARDED_PROTO", "").rpartition(",")[2].strip()
            if scheme in ("http", "https"):
                environ["wsgi.url_scheme"] = scheme
        return application(environ, start_response)

    return answer if proxies else application
