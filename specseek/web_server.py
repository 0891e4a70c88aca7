"""The part of a server that answers HTTP: the Flask application on granian's workers."""

import sys
import warnings

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

# Each worker imports this module first, before Whoosh and jieba are compiled.
warnings.filterwarnings("ignore", category=SyntaxWarning)

_DRAIN_SECONDS = 5


def _main(address: str, port: str, workers: str, threads: str) -> None:
    Granian(
        "webapp:create_app",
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


if __name__ == "__main__":
    _main(*sys.argv[1:])
