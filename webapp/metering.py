"""Times every request, for the metrics and the query log. It wraps the whole application."""

from collections.abc import Callable, Iterable
from functools import cache
from time import perf_counter
from typing import Any

from prometheus_client import CollectorRegistry, Histogram

from webapp.recorder import Recorder
from webapp.routing import Application

# A view puts here, in the WSGI environment, the query and total of a search that is to be logged.
SEARCHED = "specseek.searched"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Meter:
    def __init__(self, app: Application, recorder: Recorder) -> None:
        self._answer = app.wsgi_app
        self._recorder = recorder
        self.registry = CollectorRegistry()
        durations = Histogram(
            "specseek_request_seconds",
            "How long requests took, by route and status.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=self.registry,
        )
        self._observer = cache(lambda route, status: durations.labels(route, status[:3]).observe)
        rules = [rule.rule for rule in app.url_map.iter_rules()]
        self._whole = app.fixed_paths
        starts = {rule.partition("<")[0] for rule in rules if "<" in rule}
        self._starts = sorted(starts, key=len, reverse=True)

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., Any]
    ) -> Iterable[bytes]:
        started, status = perf_counter(), "500"

        def start(line: str, *rest: Any) -> Any:
            nonlocal status
            status = line
            return start_response(line, *rest)

        body = self._answer(environ, start)
        seconds, path = perf_counter() - started, environ.get("PATH_INFO", "")
        self._observer(path if path in self._whole else self._route_of(path), status)(seconds)
        if searched := environ.get(SEARCHED):
            query, total = searched
            address = environ.get("REMOTE_ADDR", "")
            self._recorder.search(query, address, total, seconds, path == "/search")
        return body

    def _route_of(self, path: str) -> str:
        """Never the path itself, or visitors could make any number of series."""
        return next((f"{start}*" for start in self._starts if path.startswith(start)), "other")
