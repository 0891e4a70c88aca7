"""specseek as its users run it: commands and a server, each in processes of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import click
import psutil

from benchmarks.load import Call, fetch
from tests.services import Service

_SAMPLE_SECONDS = 0.5
_SOURCE = "bench"


class Memory(NamedTuple):
    """Of a process and its descendants, in MB."""

    total: float
    anonymous: float  # the rest is mapped files, which the system can drop and read again


def memory_of(process: psutil.Process) -> Memory:
    """A page that several processes share counts once."""
    return _summed(process, "smaps_rollup", "Pss:", "Pss_Anon:")


def _resident(process: psutil.Process) -> Memory:
    """A shared page counts for each process, but this is quick enough not to skew a timing."""
    return _summed(process, "status", "VmRSS:", "RssAnon:")


def _summed(process: psutil.Process, file: str, *names: str) -> Memory:
    sums = dict.fromkeys(names, 0.0)
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            with suppress(OSError):  # it has ended
                for line in Path(f"/proc/{member.pid}/{file}").read_text().splitlines():
                    if line.startswith(names):
                        name, kibibytes, _ = line.split()
                        sums[name] += int(kibibytes) * 1024 / 1e6
    return Memory(*sums.values())


class Run(NamedTuple):
    seconds: float
    peak: Memory


def run_command(home: Path, *arguments: object) -> Run:
    command = [sys.executable, "-m", "specseek", *map(str, arguments)]
    environment = os.environ | {"SPECSEEK_HOME": str(home)}
    started, peak = time.perf_counter(), Memory(0, 0)
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while not _ends_soon(process):
            peak = Memory(*map(max, peak, _resident(process)))
        seconds = time.perf_counter() - started
        if process.returncode:
            raise click.ClickException(f"`specseek {arguments[0]}` failed.")
    return Run(seconds, peak)


def _ends_soon(process: psutil.Popen) -> bool:
    deadline = time.monotonic() + _SAMPLE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.005)
    return process.returncode is not None


def import_rows(home: Path, catalogue: Path) -> Run:
    return run_command(home, "import", catalogue, "--source", _SOURCE)


def get(path: str, **parameters: object) -> Call:
    return Call(f"{path}?{urlencode(parameters)}" if parameters else path)


@dataclass(kw_only=True)
class Specseek(Service):
    name = "specseek"
    shuns_root = False

    home: Path

    def prepare(self) -> list[str]:
        self.environment["SPECSEEK_HOME"] = str(self.home)
        return [sys.executable, "-m", "specseek", "serve", "--no-cache", f"--port={self.port}"]

    def answers(self) -> bool:
        try:
            return bool(fetch(self.port, get("/healthz")))
        except (OSError, click.ClickException):
            return False


@contextmanager
def serving(service: Service) -> Iterator[None]:
    """Its folder is kept."""
    try:
        service.start()
        yield
    finally:
        service.stop()
