"""What the long-running parts share: a log, and a loop that a signal ends."""

import json
import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from catalog.clock import iso
from catalog.errors import UserError
from catalog.settings import default_home, load_settings

log = logging.getLogger("specseek")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": iso(int(record.created)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


def start_logging() -> None:
    """A record's `extra={"fields": {...}}` become members of its JSON line."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %X"))
    with suppress(UserError):  # whoever opens the data folder reports a bad setting
        if load_settings(default_home()).admin.log_format == "json":
            handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ends the block quietly at SIGTERM or Ctrl-C. A second signal cannot break the clean-up."""

    def stop(*_: object) -> None:
        for number in previous:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for number in previous:
        signal.signal(number, stop)
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def supervised_part() -> Iterator[None]:
    """The frame of a process that the supervisor starts."""
    start_logging()
    try:
        with until_stopped():
            yield
    except (UserError, OSError) as error:
        log.error("%s", error)
        sys.exit(1)


class Every:
    """A timer for periodic work inside a loop. It is due at first."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._next = 0.0

    def is_due(self) -> bool:
        if time.monotonic() < self._next:
            return False
        self._next = time.monotonic() + self._seconds
        return True
