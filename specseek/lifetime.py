"""What the long-running parts share: a log, and a loop that a signal ends."""

import logging
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from catalog.errors import UserError

log = logging.getLogger("specseek")


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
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
