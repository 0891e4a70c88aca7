"""Tells visitors apart well enough to count them, and too poorly to name them."""

import hmac
import secrets
from functools import cached_property, lru_cache
from ipaddress import IPv6Address, ip_address

from catalog.credentials import keep_first_secret, stored_secret
from catalog.home import Home

# Some 4,000 IPv4 addresses share each number, so not even the key leads back to one.
_BITS = 20
_IPV6_SITE_BYTES = 6  # one household may own a whole /48
_KEY = "visitor_key"


class Visitors:
    """Numbers are the same on every node and on every day, so nobody can count twice."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.number = lru_cache(10_000)(self._number)

    @cached_property
    def _key(self) -> bytes:
        known = stored_secret(self._home.database.held(), _KEY)
        return (known or keep_first_secret(self._home, _KEY, secrets.token_hex())).encode()

    def _number(self, address: str | None) -> int:
        return int.from_bytes(hmac.digest(self._key, _origin(address), "sha256")) % (1 << _BITS)


def _origin(text: str | None) -> bytes:
    try:
        address = ip_address(text or "")
    except ValueError:
        return b""
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.packed[:_IPV6_SITE_BYTES]
