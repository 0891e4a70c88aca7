"""A server process that outlives its starter and is found again by its folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, TypeVar

import psutil

HOST = "127.0.0.1"
_START_SECONDS = 280
_STOP_SECONDS = 30


class ServiceError(Exception):
    pass


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def _new_folder() -> Path:
    # Not pytest's: a server that drops root's rights could not enter those.
    return Path(tempfile.mkdtemp(prefix="specseek-service-"))


@dataclass(kw_only=True)
class Service(ABC):
    name: ClassVar[str]
    shuns_root: ClassVar[bool] = True

    folder: Path = field(default_factory=_new_folder)
    port: int = field(default_factory=free_port)
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    @abstractmethod
    def prepare(self) -> list[str]:
        """Fills the folder with what the server needs. Returns the command that runs it there."""

    @abstractmethod
    def answers(self) -> bool:
        """Whether it is ready for work."""

    def is_up(self) -> bool:
        return self.process() is not None and self.answers()

    def process(self) -> psutil.Process | None:
        """The start time is compared too, so a reused process ID is never taken for ours."""
        with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            pid, born = (self.folder / "process").read_text().split()
            process = psutil.Process(int(pid))
            same = abs(process.create_time() - float(born)) < 2
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def launch(self) -> None:
        """Starts it unless it runs already, and does not wait."""
        if self.process():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        command = self.prepare()
        if self._account():
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, self._account()["user"], -1, follow_symlinks=False)
        # Through a shell that exits at once, so that no Popen is left waiting for the server.
        pid = subprocess.check_output(
            ["sh", "-c", '"$@" >>output.log 2>&1 & echo $!', "sh", *command],
            cwd=self.folder,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            **self._account(),
        )
        with suppress(psutil.NoSuchProcess):  # `wait` reports it
            born = psutil.Process(int(pid)).create_time()
            (self.folder / "process").write_text(f"{int(pid)} {born}")

    def wait(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self.is_up():
            if not self.process() or time.monotonic() > deadline:
                log = (self.folder / "output.log").read_text(errors="replace")
                raise ServiceError(f"{self.name} did not start. Its log ends:\n{log[-3000:]}")
            time.sleep(0.2)

    def start(self) -> None:
        self.launch()
        self.wait()

    def stop(self) -> None:
        if process := self.process():
            process.terminate()
            self._await_end()
            self.kill()

    def kill(self) -> None:
        """Ends it and its children at once, as a power cut would."""
        if process := self.process():
            for member in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            self._await_end()

    def _await_end(self) -> None:
        deadline = time.monotonic() + _STOP_SECONDS
        while self.process() and time.monotonic() < deadline:
            time.sleep(0.05)

    def _account(self) -> dict:
        if not self.shuns_root or os.geteuid():
            return {}
        import pwd

        nobody = pwd.getpwnam("nobody")
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


S = TypeVar("S", bound=Service)


@contextmanager
def running(*services: S) -> Iterator[tuple[S, ...]]:
    """Starts throwaway servers side by side. Afterwards kills them and removes their folders."""
    try:
        for service in services:
            service.launch()
        for service in services:
            service.wait()
        yield services
    finally:
        for service in services:
            service.kill()
            shutil.rmtree(service.folder, ignore_errors=True)
