"""Which addresses a site's crawl may ask for. The address guard in `client` has the last word."""

import re
from typing import Literal

from catalog.sites import SiteOptions
from catalog.urls import authority, canonical

# An asset is a product's picture, or a script of a rendered page.
Purpose = Literal["page", "sitemap", "document", "asset", "robots"]


class Scope:
    def __init__(self, start_url: str | None, options: SiteOptions) -> None:
        self.start_url = canonical(start_url) if start_url else None
        self.is_private = options.private
        self._authorities: set[str] = set()
        if self.start_url:
            own = authority(self.start_url)
            bare = own.removeprefix("www.")
            self._authorities = {own} if self.is_private else {bare, f"www.{bare}"}
        self._named = {
            authority(canonical(f"http://[{host}]/" if ":" in host else f"http://{host}/"))
            for host in options.hosts
        }
        self._allow = [re.compile(pattern) for pattern in options.allow]
        self._deny = [re.compile(pattern) for pattern in options.deny]

    def has_host(self, url: str) -> bool:
        """Whether the operator named the host of this canonical URL."""
        host = authority(url)
        return host in self._authorities or re.sub(r":\d+$", "", host) in self._named

    def refusal(self, url: str, purpose: Purpose, *, is_hop: bool = False) -> str | None:
        """Why this canonical URL may not be fetched, if it may not."""
        may_be_elsewhere = purpose in ("asset", "robots") and not self.is_private
        if not may_be_elsewhere and not self.has_host(url):
            return f"{authority(url)} is not among the site's hosts"
        if purpose == "robots" or url == self.start_url:
            return None
        if any(pattern.search(url) for pattern in self._deny):
            return "it matches a deny pattern"
        needs_allowing = self._allow and purpose == "page" and not is_hop
        if needs_allowing and not any(pattern.search(url) for pattern in self._allow):
            return "it matches no allow pattern"
        return None
