"""Sends HTTP requests, one at a time or as a load from wrk."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec

from tests.services.service import HOST

_TIMEOUT_SECONDS = 3600
# wrk is scripted in Lua. The requests come ready-made, so that it takes little of the processor.
_SCRIPT = r"""
local requests, at = {}, 0
function init(args)
  for request in io.open(args[1], "rb"):read("*a"):gmatch("%Z+") do
    requests[#requests + 1] = request
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3,
    latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Call(NamedTuple):
    path: str
    body: bytes = b""
    method: str = "GET"
    content_type: str = "application/json"
    cookie: str = ""

    def headers(self) -> dict[str, str]:
        headers = {"Cookie": self.cookie} if self.cookie else {}
        if self.body:
            headers |= {"Content-Type": self.content_type, "Content-Length": str(len(self.body))}
        return headers

    def on_the_wire(self) -> bytes:
        head = f"{self.method} {self.path} HTTP/1.1\r\nHost: {HOST}\r\n"
        head += "".join(f"{name}: {value}\r\n" for name, value in self.headers().items())
        return f"{head}\r\n".encode() + self.body


def with_json(path: str, value: object, method: str = "POST") -> Call:
    return Call(path, msgspec.json.encode(value), method)


class Rate(NamedTuple):
    per_second: float
    median_ms: float
    p99_ms: float
    failures: int


def fetch(port: int, call: Call) -> bytes:
    with closing(HTTPConnection(HOST, port, timeout=_TIMEOUT_SECONDS)) as connection:
        connection.request(call.method, call.path, call.body or None, call.headers())
        response = connection.getresponse()
        body = response.read()
    if response.status >= 300:
        raise click.ClickException(f"{call.path} answered {response.status}: {body[:500]!r}")
    return body


def ask(port: int, call: Call) -> Any:
    return msgspec.json.decode(fetch(port, call))


def find_wrk() -> str:
    if found := shutil.which("wrk"):
        return found
    raise click.ClickException("Cannot find `wrk`. Run `apt-get install wrk`.")


def drive(port: int, calls: Sequence[Call], seconds: int, clients: int) -> Rate:
    """Each client sends the next call as soon as it has an answer."""
    with tempfile.TemporaryDirectory() as folder:
        script, requests = Path(folder, "script.lua"), Path(folder, "requests")
        script.write_text(_SCRIPT)
        requests.write_bytes(b"\0".join(call.on_the_wire() for call in calls))
        options = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout=60s", f"-s{script}"]
        command = [find_wrk(), *options, f"http://{HOST}:{port}", "--", str(requests)]
        output = subprocess.check_output(command, text=True)
    rate, median, p99, failures = output.splitlines()[-1].split()
    return Rate(float(rate), float(median), float(p99), int(failures))
