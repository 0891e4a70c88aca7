"""The one URL canonicaliser, and the line between public and private addresses."""

import ipaddress
import re
import socket
from urllib.parse import quote, urlsplit

from catalog.errors import UserError

LONGEST_URL = 2048
DEFAULT_PORTS = {"http": 80, "https": 443}

# Parameters that say who is visiting, or from where, and never what the page shows.
_VISITOR_PARAMETER = re.compile(
    r"(?:utm_\w*|mtm_\w+|pk_(?:campaign|kwd|source|medium)|hsa_\w+|pd_rd_\w+|pf_rd_\w+"
    r"|gclid|gclsrc|gad_source|dclid|gbraid|wbraid|fbclid|msclkid|yclid|ttclid|twclid|igshid"
    r"|srsltid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|_pos|_sid|_ss|_psq|ref_|spm|scm|ali_trackid"
    r"|bd_vid|jsessionid|phpsessid|aspsessionid\w*|sessionid|session_id|sessid|oscsid|zenid"
    r"|cfid|cftoken)(?:=|$)"
    # These also name shops and sections, so only a value as long as a token counts.
    r"|(?:sid|session)=[\w-]{20,}$",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*", re.IGNORECASE)
_ESCAPE = re.compile("%([0-9A-Fa-f]{2})?")
# Some libraries escape ! ' ( ) * and others do not, so one site often spells a path both ways.
_ESCAPED_MARK = re.compile("%(2[1789A])")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+")
_KEPT = "%/:@!$&'()*+,;=?[]"
_EMBEDS_IPV4 = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))


def canonical(url: str, *, keep_parameters: bool = False) -> str:
    """The one spelling of `url`. Raises `UserError` unless it is an HTTP or HTTPS address.

    Parameters are sorted, and those for tracking and sessions dropped, unless they are to be kept.
    """
    if len(url) > LONGEST_URL:
        raise UserError(f"The address is longer than {LONGEST_URL} characters: {url[:60]}…")
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").rstrip("."), parts.port
        if not host.isascii():
            host = host.encode("idna").decode()
        path = _escaped(parts.path if keep_parameters else _SESSION_IN_PATH.sub("", parts.path))
        query = _escaped(parts.query)
    except ValueError as error:
        raise UserError(f"{url!r} is not a web address: {error}") from error
    if parts.scheme not in DEFAULT_PORTS or not _HOST.fullmatch(host):
        raise UserError(f"{url!r} is not a web address: it needs http:// or https:// and a host.")
    if ":" in host:
        host = f"[{host}]"
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        host = f"{host}:{port}"
    if "%" in path and not keep_parameters:
        path = _ESCAPED_MARK.sub(lambda escape: chr(int(escape[1], 16)), path)
    if query and not keep_parameters:
        pairs = [pair for pair in query.split("&") if pair and not _VISITOR_PARAMETER.match(pair)]
        # By name alone: the order of one parameter's values can matter.
        query = "&".join(sorted(dict.fromkeys(pairs), key=lambda pair: pair.partition("=")[0]))
    return f"{parts.scheme}://{host}{_without_dots(path)}{'?' if query else ''}{query}"


def origin(url: str) -> str:
    """`https://host:port` of a canonical URL."""
    return url[: url.index("/", len("https://"))]


def authority(url: str) -> str:
    """`host:port` of a canonical URL, or `host` alone on the scheme's own port."""
    return url.split("/", 3)[2]


def is_private_address(address: str) -> bool:
    """Whether this IP address is anything but an ordinary host on the internet."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return True
        if any(ip in network for network in _EMBEDS_IPV4):
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast


def is_private_host(host: str) -> bool:
    """Whether `host` resolves to a private address. One that does not resolve is not private."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        return False
    return any(is_private_address(str(address[4][0])) for address in found)


def _escaped(text: str) -> str:
    text = quote(text, safe=_KEPT)
    return _ESCAPE.sub(_plain_escape, text) if "%" in text else text


def _plain_escape(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return "%25"
    char = chr(int(escape[1], 16))
    return char if _UNRESERVED.match(char) else escape[0].upper()


def _without_dots(path: str) -> str:
    if "/." not in path:
        return path or "/"
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
