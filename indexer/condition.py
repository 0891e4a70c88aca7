"""The index's size, and how far it lags behind SQL."""

import msgspec

from catalog import jobs, pending
from catalog.errors import Unavailable
from catalog.home import Home
from catalog.jobs import Job
from catalog.products import product_count
from indexer.engine import Engine
from indexer.engines import is_usable


class Condition(msgspec.Struct):
    stored: int  # products in SQL
    pending: int
    rebuilds: list[Job]  # newest first
    indexed: int = 0
    disk_bytes: int = 0
    is_current: bool = False  # it exists, and was built with today's analysis
    fault: str | None = None


def index_condition(home: Home, engine: Engine) -> Condition:
    connection = home.database.held()
    rebuilds = [job for job in jobs.recent(connection, limit=500) if job.kind == "reindex"]
    condition = Condition(product_count(connection), pending.count(connection), rebuilds)
    try:
        condition.is_current = is_usable(home, engine)
        condition.indexed, condition.disk_bytes = engine.view().size, engine.disk_bytes()
    except Unavailable as error:
        condition.fault = str(error)
    return condition
