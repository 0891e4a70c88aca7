"""The part of a server that writes the index: it drains pending work and runs reindex jobs."""

import threading
import time
from contextlib import suppress

from catalog import clock, jobs, pending
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.jobs import Job
from catalog.store import expire_stale
from indexer.engine import Engine
from indexer.engines import is_usable, open_engine
from indexer.sync import rebuild, sync
from specseek.configuration import ConfigurationWatch
from specseek.indexing import make_searchable
from specseek.lifetime import Every, log, supervised_part

_POLL_SECONDS = 0.1
_HEARTBEAT_SECONDS = 0.5
# How long a missing or damaged index can go unnoticed while nothing is being stored.
_CHECK_SECONDS = 10
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 15


class IndexKeeper:
    def __init__(self, home: Home, engine: Engine) -> None:
        self._home = home
        self._engine = engine
        self._check = Every(_CHECK_SECONDS)
        self._housekeeping = Every(clock.HOUR)
        self._outage: str | None = None
        self._pause = _FIRST_PAUSE_SECONDS

    def step(self) -> None:
        """Outlasts an outage. The work waits in SQL meanwhile."""
        try:
            self._work()
        except Unavailable as error:
            if self._outage != str(error):
                self._outage = str(error)
                log.error("%s Changes are kept, and indexing will be tried again.", error)
            self._check = Every(_CHECK_SECONDS)
            time.sleep(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        else:
            if self._outage:
                self._outage, self._pause = None, _FIRST_PAUSE_SECONDS
                log.info("The index is up to date again")

    def _work(self) -> None:
        connection = self._home.database.held()
        if pending.take(connection, 1) or self._check.is_due():
            sync(self._home, self._engine)
        for job in jobs.active(connection):
            if job.kind == "reindex" and job.state == "queued":
                with self._home.database.writing() as writer:
                    is_ours = jobs.start(writer, job.id)
                if is_ours:
                    _Reindex(self._home, job).run(self._engine)
        if self._housekeeping.is_due():
            expire_stale(self._home)
            kept = self._home.settings.schedule.history_days * clock.DAY
            with self._home.database.writing() as writer:
                jobs.forget_before(writer, clock.now() - kept)


class _StopRequested(Exception):
    pass


class _Reindex:
    """A thread does the heartbeats, since a rebuild reports nothing while it sorts or waits."""

    def __init__(self, home: Home, job: Job) -> None:
        self._home = home
        self._job = job
        self._stats = {"done": 0, "total": 0}
        self._is_over = threading.Event()

    def run(self, engine: Engine) -> None:
        pulse = threading.Thread(target=self._beat)
        pulse.start()
        state: jobs.State = "stopped"
        message = None
        try:
            total = rebuild(self._home, engine, self._note)
            state, self._stats = "done", {"done": total, "total": total}
        except _StopRequested:
            pass
        except Exception as error:
            state, message = "failed", str(error)
            raise
        finally:
            self._is_over.set()
            pulse.join()
            with self._home.database.writing() as connection:
                jobs.finish(connection, self._job.id, state, self._stats, message)
            log.info("Reindex %s", state)

    def _note(self, done: int, total: int) -> None:
        self._stats = {"done": done, "total": total}
        if self._is_over.is_set():
            raise _StopRequested

    def _beat(self) -> None:
        while not self._is_over.wait(_HEARTBEAT_SECONDS):
            with suppress(Unavailable), self._home.database.writing() as connection:
                if not jobs.heartbeat(connection, self._job.id, self._stats):
                    self._is_over.set()


def _prepare(home: Home, engine: Engine) -> None:
    if not home.settings.opensearch.url:
        make_searchable(home, engine)
        return
    # A node starts although the cluster is down, or another node is rebuilding a usable index.
    with suppress(Unavailable):
        if not is_usable(home, engine):
            make_searchable(home, engine)


def _main() -> None:
    with supervised_part():
        while True:
            # Opened anew after an edit, or it would undo a rebuild made with the new verticals.
            with Home() as home:
                watch = ConfigurationWatch(home.path)
                engine = open_engine(home)
                _prepare(home, engine)
                print("ready", flush=True)
                keeper = IndexKeeper(home, engine)
                while not watch.has_changed_validly():
                    keeper.step()
                    time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    _main()
