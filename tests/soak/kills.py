"""Kills specseek with SIGKILL at random moments, and checks what is left each time.

    python -m tests.soak.kills 200 [--mysql mysql+pymysql://root@127.0.0.1:23306]

After each kill, all that was acknowledged must be there, the same work must then succeed unaided,
and the index must equal the database. Each step is a fork of this process, which has loaded the
code already, so that the moments fall in the work and not in Python's start.
"""

import argparse
import os
import random
import select
import signal
import sys
import time
import traceback
import uuid
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import NullPool, create_engine

from tests.soak.kill_rounds import KINDS, Stage, preload

_MOST_STEP_SECONDS = 300


def in_fork(action, kill_after=None):
    """How long it ran, or None if it was killed. Exits if it failed."""
    watch, held = os.pipe()
    started = time.monotonic()
    if not (pid := os.fork()):
        try:
            os.setsid()
            action()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(held)
    patience = _MOST_STEP_SECONDS if kill_after is None else kill_after
    has_ended, _, _ = select.select([watch], [], [], patience)
    os.close(watch)
    if not has_ended:
        os.kill(pid, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == -signal.SIGKILL and kill_after is not None:
        return None
    if status:
        sys.exit(f"FAILED: {action.__qualname__} {'hung' if status < 0 else 'raised'}")
    return time.monotonic() - started


def play(round_, kill_after):
    in_fork(round_.prepare)
    seconds = in_fork(round_.work, kill_after)
    if seconds is None:
        in_fork(round_.check_acknowledged)
        in_fork(round_.work)
    in_fork(round_.check)
    return seconds


@contextmanager
def scratch_database(server_url):
    """Its URL, or on SQLite the empty text that means the data folder's own."""
    if not server_url:
        yield ""
        return
    name = f"kills_{uuid.uuid4().hex}"
    server = create_engine(server_url, poolclass=NullPool)
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        yield f"{server_url}/{name}"
    finally:
        with server.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name}")


def soak(stage, kills, chance, server_url):
    seconds, done, numbers = {}, Counter(), count()
    while done.total() < kills:
        name = min(KINDS, key=done.__getitem__)
        with ExitStack() as stack:
            round_ = KINDS[name](stage, next(numbers))
            if name == "migration":
                round_.url = stack.enter_context(scratch_database(server_url))
            # A round that is not killed shows how long its kind takes.
            moment = chance.uniform(0, seconds[name] * 1.1) if name in seconds else None
            if (took := play(round_, moment)) is None:
                done[name] += 1
                print(f"{done.total()}: {name} at {moment:.3f} of about {seconds[name]:.3f} s")
            else:
                seconds[name] = took
    return done


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kills", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mysql", metavar="URL", help="a server for scratch databases")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in [name for name in os.environ if name.startswith("SPECSEEK_")]:
        del os.environ[name]
    with TemporaryDirectory() as folder, scratch_database(options.mysql) as url:
        os.environ |= {"SPECSEEK_HOME": f"{folder}/home", "SPECSEEK_DATABASE_URL": url}
        with Stage(Path(folder)) as stage:
            preload(stage)
            done = soak(stage, options.kills, random.Random(options.seed), options.mysql)
    print(f"Survived {done.total()} kills:", ", ".join(f"{n} of {k}" for k, n in done.items()))


if __name__ == "__main__":
    main()
