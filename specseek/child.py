"""Subprocesses that cannot outlive their parent, however it ends.

Each leads a process group and holds a pipe from its parent. When the pipe closes, it kills
its group. Every part of the product is safe to kill, and a quick end frees the port or the site.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from contextlib import suppress

_STDERR = 2


class Child:
    def __init__(self, module: str, *arguments: object, has_output: bool = False) -> None:
        self._process = subprocess.Popen(
            # -P, so that a folder named like one of our packages is not imported in its place.
            [sys.executable, "-P", "-m", __name__, module, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if has_output else _STDERR,
            start_new_session=True,
        )

    def exit_status(self) -> int | None:
        return self._process.poll()

    def read_line(self) -> bytes:
        """Waits for a line of output. Empty if the process ends first."""
        assert self._process.stdout is not None
        return self._process.stdout.readline()

    def send(self, number: signal.Signals) -> None:
        self._process.send_signal(number)

    def close(self, patience: float = 0) -> None:
        """Gives the process that many seconds to end, then kills whatever is left of its group."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        with self._process, suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)


def end_all(children: Iterable[Child], patience: float) -> None:
    children = list(children)
    deadline = time.monotonic() + patience
    for child in children:
        child.send(signal.SIGTERM)
    for child in children:
        child.close(max(deadline - time.monotonic(), 0))


def describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def _die_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)


def _main() -> None:
    threading.Thread(target=_die_with_parent, args=[os.dup(0)], daemon=True).start()
    warnings.filterwarnings("ignore", category=SyntaxWarning)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _main()
