"""Where crawls run."""

from typing import NamedTuple, Protocol

from catalog.errors import UserError
from catalog.home import Home
from specseek.child import Child, describe_exit, end_all

_PATIENCE_SECONDS = 8


class Ending(NamedTuple):
    how: str  # follows "The crawler"
    is_lost: bool = False  # through no fault of the crawl, so another node may go on at once


class Launcher(Protocol):
    def room(self) -> int:
        """How many more crawls the caller may start. `Unavailable` if waiting would not help."""

    def launch(self, job_id: int) -> None:
        """Runs a job that is marked as started. The crawl heartbeats and finishes it."""

    def ended(self) -> dict[int, Ending]:
        """How each crawl gone since the last call ended. The caller fails unfinished jobs."""

    def holds(self, job_id: int) -> bool:
        """Whether `ended` will tell of this job, so that the caller need not watch its process."""

    def kill(self, job_id: int) -> None:
        """Ends a stuck crawl at once, if it is one of ours."""

    def close(self) -> list[int]:
        """Ends the crawls that cannot go on without us. The caller has those jobs resumed."""


class LocalLauncher:
    """A subprocess for each crawl, since Twisted's reactor cannot restart."""

    def __init__(self, most: int, module: str = "crawler") -> None:
        self._most = most
        self._module = module
        self._children: dict[int, Child] = {}

    def room(self) -> int:
        return self._most - len(self._children)

    def launch(self, job_id: int) -> None:
        self._children[job_id] = Child(self._module, job_id)

    def ended(self) -> dict[int, Ending]:
        endings = {
            job_id: Ending(describe_exit(status))
            for job_id, child in self._children.items()
            if (status := child.exit_status()) is not None
        }
        for job_id in endings:
            self._children.pop(job_id).close()
        return endings

    def holds(self, job_id: int) -> bool:
        return job_id in self._children

    def kill(self, job_id: int) -> None:
        if child := self._children.pop(job_id, None):
            child.close()

    def close(self) -> list[int]:
        children, self._children = self._children, {}
        end_all(children.values(), _PATIENCE_SECONDS)
        return list(children)


def open_launcher(home: Home, *, leaves_running: bool = False) -> Launcher:
    """With `leaves_running`, crawls that can outlive the caller are left to do so."""
    if not home.settings.scrapyd.urls:
        return LocalLauncher(home.settings.schedule.parallel_sites)
    try:
        from specseek.scrapyd import ScrapydLauncher
    except ModuleNotFoundError as error:
        raise UserError(
            f"Scrapyd nodes need {error.name}. Install it: pip install 'specseek[scrapyd]'"
        ) from error
    return ScrapydLauncher(home, leaves_running=leaves_running)
