"""Tells the operator's webhook when a site breaks, and when it works again."""

from http.client import HTTPException
from urllib.request import Request, urlopen

import msgspec

from catalog import clock
from catalog.home import Home
from catalog.site_status import SiteStatus, alerted_sites, set_alerted, site_statuses
from catalog.sites import all_sites
from specseek.lifetime import log

_TIMEOUT_SECONDS = 10


def send_alerts(home: Home) -> None:
    """Each change is sent at least once: one that is refused is sent again at the next call."""
    if not (url := home.settings.admin.webhook_url):
        return
    connection = home.database.held()
    alerted = alerted_sites(connection)
    for status in site_statuses(connection, all_sites(connection), 0):
        if bool(status.trouble) == (status.site.id in alerted):
            continue
        try:
            request = Request(url, _message(status), {"Content-Type": "application/json"})
            urlopen(request, timeout=_TIMEOUT_SECONDS).close()
        except (OSError, HTTPException, ValueError) as error:
            log.warning("The webhook was not delivered: %s", error)
            return
        with home.database.writing() as writer:
            set_alerted(writer, status.site.id, bool(status.trouble))


def _message(status: SiteStatus) -> bytes:
    name, trouble = status.site.name, status.trouble
    return msgspec.json.encode(
        {
            "event": "site_broken" if trouble else "site_recovered",
            "site": name,
            "url": status.site.url,
            "reason": trouble,
            "at": clock.iso(clock.now()),
            "text": f"{name} is broken: {trouble}" if trouble else f"{name} works again.",
        }
    )
