"""The part of a server that answers HTTP: the Flask application on granian's workers."""

import gc
import os
import shutil
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import WorkerProcess

from catalog.errors import Unavailable
from catalog.home import Home
from catalog.settings import default_home
from specseek.lifetime import start_logging

if TYPE_CHECKING:
    from flask import Flask

# Each worker imports this module first, before Whoosh and jieba are compiled.
warnings.filterwarnings("ignore", category=SyntaxWarning)

_DRAIN_SECONDS = 5


def worker_app() -> "Flask":
    from webapp import browsing, create_app
    from webapp.service import EXTENSION

    start_logging()
    app = create_app()
    with suppress(Unavailable):  # visitors are told of it with a 503
        service = app.extensions[EXTENSION]
        service.engine.warm()
        service.searcher.warm()
        browsing.overview(service)
    for name in app.jinja_env.list_templates(filter_func=lambda name: "/" not in name):
        app.jinja_env.get_template(name)
    gc.freeze()  # or full collections over the dictionaries would land in some search's time
    return app


def _load_what_workers_share() -> None:
    """Before they are forked, so that the modules, kernels and dictionaries are in memory once."""
    from indexer.engines import open_engine
    from indexer.query.characters import characters
    from indexer.query.segmenter import Segmenter

    import_module("webapp")
    with Home() as home:  # closed again, so that no connection crosses the fork
        with suppress(Unavailable):
            open_engine(home).warm()
        Segmenter(home.path, ()).cut("手机壳")
    characters()
    gc.freeze()  # or the collector's marks would copy the shared pages


def _share_metrics(port: str) -> None:
    """Each worker counts in files of its own there, and whichever is asked adds them all up."""
    folder = default_home() / "metrics" / port
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


def _main(address: str, port: str, workers: str, threads: str) -> None:
    _share_metrics(port)
    if sys.platform == "linux":  # elsewhere system libraries do not survive a fork
        _load_what_workers_share()
        # Or each request that arrives would interrupt the one being answered, and cool its caches.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        WorkerProcess._spawn_method = "fork"  # granian has no setting for it
    Granian(
        "specseek.web_server:worker_app",
        factory=True,
        interface=Interfaces.WSGI,
        address=address,
        port=int(port),
        workers=int(workers),
        blocking_threads=int(threads),
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=_DRAIN_SECONDS,
        log_level=LogLevels.error,
    ).serve()
    shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)


if __name__ == "__main__":
    _main(*sys.argv[1:])
