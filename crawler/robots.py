"""What a robots.txt file asks of us (RFC 9309)."""

import codecs
import re

from protego import Protego

AGENT = "specseek"
# The RFC has crawlers read at least 500 KiB, and lets them ignore the rest.
MOST_ROBOTS_BYTES = 512 * 1024
# A group is named by its product token alone, so `specseek/1.0 (beta)` names us.
_AFTER_TOKEN = re.compile(r"(?im)((?:^|\r)\s*user-agent\s*:[ \t]*[a-z_-]+)[/ \t][^\r\n]*")


class Robots:
    def __init__(self, body: bytes = b"", agent: str = AGENT) -> None:
        is_utf16 = body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = body[:MOST_ROBOTS_BYTES].decode("utf-16" if is_utf16 else "utf-8-sig", "ignore")
        self._rules = Protego.parse(_AFTER_TOKEN.sub(r"\1", text))
        self._agent = agent
        self._is_empty = not text
        self.delay: float = self._rules.crawl_delay(agent) or 0.0
        self.sitemaps: list[str] = list(self._rules.sitemaps)

    def allows(self, url: str) -> bool:
        return self._is_empty or self._rules.can_fetch(url, self._agent)


_TAKES_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def directives(text: str) -> set[str]:
    """Those meant for us in one robots meta tag or `X-Robots-Tag` header, such as `noindex`."""
    found: set[str] = set()
    is_for_us = True
    for part in text.lower().split(","):
        name, colon, rest = (piece.strip() for piece in part.partition(":"))
        if colon and name in _TAKES_A_VALUE:
            continue
        if colon:
            is_for_us = name == AGENT
        if is_for_us:
            found.update((rest if colon else name).split())
    return found | {"noindex", "nofollow"} if "none" in found else found
