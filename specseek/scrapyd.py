"""Crawls on Scrapyd nodes. A job's row names its node, so any scheduler can watch over it."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import requests

from catalog import clock, jobs
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.jobs import Job
from specseek.launchers import Ending

_SPIDER = "site"
_LOOK_SECONDS = 1
_REST_SECONDS = 10  # so that a node which hangs or refuses does not hold up every step
_ANSWER_SECONDS = 5
_SCHEDULE_SECONDS = 90  # a node first starts Scrapy to list its spiders
# The proxy in the environment is for crawling.
_NO_PROXIES: dict[str, Any] = dict.fromkeys(("http", "https", "all"))


class _Node:
    def __init__(self, url: str, project: str) -> None:
        self._url = url.rstrip("/")
        self._project = project
        parts = urlsplit(self._url)
        self.name = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self.fault: str | None = None
        self.at_work: set[str] = set()
        self.finished: set[str] = set()
        self.next_look = 0.0

    def look(self) -> None:
        with suppress(Unavailable):
            listed = self._call("GET", "listjobs", _ANSWER_SECONDS)
            self.at_work = {job["id"] for job in (*listed["pending"], *listed["running"])}
            self.finished = {job["id"] for job in listed["finished"]}
            self.fault, self.next_look = None, time.monotonic() + _LOOK_SECONDS

    def schedule(self, job: Job) -> None:
        ticket = _ticket(job)
        self._call("POST", "schedule", _SCHEDULE_SECONDS, spider=_SPIDER, job=job.id, jobid=ticket)
        self.at_work.add(ticket)

    def cancel(self, job: Job, signal: str) -> None:
        """If this fails, the crawl still stops at its next heartbeat, once its job has ended."""
        with suppress(Unavailable):
            self._call("POST", "cancel", _ANSWER_SECONDS, job=_ticket(job), signal=signal)

    def log_url(self, job: Job) -> str:
        return f"{self.name}/logs/{self._project}/{_SPIDER}/{_ticket(job)}.log"

    def _call(self, method: str, action: str, seconds: int, **fields: object) -> Any:
        try:
            reply = requests.request(
                method,
                f"{self._url}/{action}.json",
                data=fields | {"project": self._project} if fields else None,
                timeout=(_ANSWER_SECONDS, seconds),
                proxies=_NO_PROXIES,
            )
            reply.raise_for_status()
            answer = reply.json()
            if answer["status"] == "ok":
                return answer
            self.fault = f"says: {answer['message'].strip().splitlines()[-1]}"
        except requests.HTTPError:
            advice = ": put USER:PASSWORD@ in its URL" if reply.status_code == 401 else ""
            self.fault = f"answers with HTTP {reply.status_code}{advice}"
        except (ValueError, LookupError, TypeError):
            self.fault = "is not a Scrapyd server"
        except requests.exceptions.SSLError:
            self.fault = "has no certificate that can be trusted (see REQUESTS_CA_BUNDLE)"
        except requests.RequestException:
            self.fault = "does not answer"
        self.next_look = time.monotonic() + _REST_SECONDS
        raise Unavailable(f"{self.name} {self.fault}")


class ScrapydLauncher:
    def __init__(self, home: Home, *, leaves_running: bool) -> None:
        self._home = home
        self._settings = home.settings.scrapyd
        self._leaves_running = leaves_running
        nodes = (_Node(url, self._settings.project) for url in self._settings.urls)
        self._nodes = {node.name: node for node in nodes}
        self._launched: set[int] = set()
        self._watched: set[int] = set()
        self._refused: dict[int, Ending] = {}

    def room(self) -> int:
        self._look()
        if all(node.fault for node in self._nodes.values()):
            faults = "; ".join(f"{node.name} {node.fault}" for node in self._nodes.values())
            raise Unavailable(f"No Scrapyd node can take a crawl: {faults}.")
        return sum(map(self._room_on, self._nodes.values()))

    def launch(self, job_id: int) -> None:
        node = max(self._nodes.values(), key=self._room_on)
        with self._home.database.writing() as connection:
            job = jobs.assign(connection, job_id, node.name)
        self._launched.add(job_id)
        self._watched.add(job_id)
        try:
            node.schedule(job)
        except Unavailable as error:
            # The node may have started it all the same, so no other node gets this very job.
            self._refused[job_id] = Ending(f"did not start: {error}", is_lost=True)

    def ended(self) -> dict[int, Ending]:
        connection = self._home.database.held()
        running = {job.id: job for job in jobs.active(connection) if job.node}
        if running:
            self._look()
        endings = {id: ending for id, job in running.items() if (ending := self._ending(job))}
        for job_id in self._watched - running.keys():
            job = jobs.find(connection, job_id)
            if job and job.was_interrupted:
                endings[job_id] = Ending(f"was shut down on {job.node}", is_lost=True)
        endings |= self._refused
        self._refused = {}
        self._watched = running.keys() - endings.keys()
        self._launched &= self._watched
        return endings

    def holds(self, job_id: int) -> bool:
        return job_id in self._watched

    def kill(self, job_id: int) -> None:
        self._watched.discard(job_id)
        self._cancel(job_id, "KILL")

    def close(self) -> list[int]:
        stopped = [] if self._leaves_running else sorted(self._launched)
        for job_id in stopped:
            self._cancel(job_id, "TERM")
        return stopped

    def _ending(self, job: Job) -> Ending | None:
        node = self._nodes.get(job.node or "")
        if node and not node.fault:
            if _ticket(job) in node.at_work:
                return None
            if _ticket(job) in node.finished:
                return Ending(f"ended before its work was done. See {node.log_url(job)}")
        # A crawl can outlive its node's daemon, so only its own silence shows that it is gone.
        if clock.now() - (job.heartbeat_at or 0) > self._settings.silent_seconds:
            return Ending(f"was lost with the node {job.node}", is_lost=True)
        return None

    def _cancel(self, job_id: int, signal: str) -> None:
        job = jobs.find(self._home.database.held(), job_id)
        if job and job.is_active and (node := self._nodes.get(job.node or "")):
            node.cancel(job, signal)

    def _room_on(self, node: _Node) -> int:
        return 0 if node.fault else max(self._settings.slots - len(node.at_work), 0)

    def _look(self) -> None:
        if due := [node for node in self._nodes.values() if node.next_look <= time.monotonic()]:
            with ThreadPoolExecutor(len(due)) as pool:
                list(pool.map(_Node.look, due))


def _ticket(job: Job) -> str:
    """Scrapyd's ID for a job. Ours alone could repeat, after a restore."""
    return f"{job.id}-{job.started_at}"
