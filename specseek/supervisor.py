"""Runs the parts of a server as processes, and starts again any that dies."""

import errno
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from catalog.credentials import first_password
from catalog.errors import UserError
from catalog.home import Home
from specseek.child import Child, describe_exit, end_all
from specseek.configuration import ConfigurationWatch
from specseek.lifetime import log, start_logging, until_stopped

MOST_DEFAULT_WORKERS = 4
_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 12
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    workers: int | None = None
    threads: int = 1

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"

    def checked(self) -> "Listener":
        """With a numeric address and a free port. granian would share a taken one silently."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda entry: entry[0])
            with socket.create_server((str(address[0]), self.port), family=family) as probe:
                return replace(self, host=str(address[0]), port=probe.getsockname()[1])
        except (OSError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
                raise UserError(
                    f"Port {self.port} is already in use on {self.host}."
                    " Stop what is running there, or choose another with --port."
                ) from error
            raise UserError(f"Cannot listen on {self.host}, port {self.port}: {error}") from error

    def is_answering(self) -> bool:
        connection = HTTPConnection(self.host, self.port, timeout=2)
        with suppress(OSError, HTTPException), closing(connection):
            connection.request("GET", "/healthz")
            connection.getresponse().read()
            return True
        return False


@dataclass
class _Part:
    name: str
    start: Callable[[], Child]
    child: Child | None = None
    started_at: float = field(default_factory=time.monotonic)
    pause: float = _FIRST_PAUSE_SECONDS

    def keep_alive(self) -> None:
        """The pause before a restart doubles for as long as the part keeps dying young."""
        now = time.monotonic()
        if self.child is None:
            if now >= self.started_at:
                self.child = self.start()
        elif (status := self.child.exit_status()) is not None:
            self.child.close()
            if now - self.started_at > _LONGEST_PAUSE_SECONDS:
                self.pause = _FIRST_PAUSE_SECONDS
            log.warning("The %s %s. Starting it again.", self.name, describe_exit(status))
            self.child, self.started_at = None, now + self.pause
            self.pause = min(self.pause * 2, _LONGEST_PAUSE_SECONDS)


def supervise(
    folder: Path,
    listener: Listener,
    *,
    keeps_schedule: bool,
    when_up: Callable[[str], object] | None = None,
) -> None:
    """Serves until SIGTERM or Ctrl-C. `when_up` is given the site's address once it answers."""
    start_logging()
    listener = listener.checked()
    workers = listener.workers or min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS)
    binding = (listener.host, listener.port, workers, listener.threads)
    duty = "schedule" if keeps_schedule else "requests"
    keeper = _Part("index keeper", lambda: Child("specseek.index_keeper", has_output=True))
    web = _Part("web server", lambda: Child("specseek.web_server", *binding))
    scheduler = _Part("scheduler", lambda: Child("specseek.scheduler", duty))
    parts = [keeper, web, scheduler, _Part("caretaker", lambda: Child("specseek.caretaker"))]
    watch = ConfigurationWatch(folder)
    is_up = False
    with until_stopped():
        try:
            log.info("Starting. The first start after an install compiles the search code.")
            keeper.child = keeper.start()
            if not keeper.child.read_line():
                raise UserError("The index could not be brought up to date.")
            while True:
                for part in parts:
                    part.keep_alive()
                if not is_up and (is_up := listener.is_answering()):
                    log.info("Serving on %s (Ctrl-C stops it)", listener.url)
                    _show_first_password(folder, listener.url)
                    if when_up:
                        when_up(listener.url)
                if is_up:
                    _reload_if_edited(watch, web)
                time.sleep(_POLL_SECONDS)
        finally:
            end_all((part.child for part in parts if part.child), _PATIENCE_SECONDS)


def _show_first_password(folder: Path, url: str) -> None:
    with Home(folder) as home:
        if password := first_password(home):
            log.info("The console is at %sadmin. Its password, shown only now: %s", url, password)


def _reload_if_edited(watch: ConfigurationWatch, web: _Part) -> None:
    try:
        if watch.has_changed() and web.child:
            log.info("Loading the edited settings and verticals")
            web.child.send(signal.SIGHUP)
    except UserError as error:
        log.error("The edit is not in effect. %s", error)
