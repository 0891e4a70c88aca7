"""The writer's lock, as a document in the cluster, so that it holds across machines.

The holder rewrites the document every few seconds. A waiter takes over once it has watched it stay
the same for the length of the lease, so no two clocks are ever compared.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from opensearchpy import ConflictError

from catalog.errors import Unavailable
from indexer.opensearch_engine.cluster import SLOW_SECONDS, Cluster, Json, explained

LEASE_SECONDS = 15.0
_POLL_SECONDS = 0.1
_ID = "writer"


class Lease:
    def __init__(self, cluster: Cluster, index: str) -> None:
        self._cluster = cluster
        self._index = index
        self._turn = threading.Lock()  # among the threads that share this object
        self._holder: str | None = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._turn:
            holder = self._holder = uuid.uuid4().hex
            is_over = threading.Event()
            renewal = threading.Thread(target=self._renew, args=(holder, is_over), daemon=True)
            try:
                self._acquire(holder)
                renewal.start()
                try:
                    yield
                finally:
                    is_over.set()
                    renewal.join()
                    with suppress(Unavailable):  # it then runs out by itself
                        self._pass(holder, None)
            finally:
                self._holder = None

    def confirm(self) -> None:
        """Raises if the lock was taken over, as it is from a process that stalls for long."""
        if self._holder and not self._pass(self._holder, self._holder):
            raise Unavailable("Another process has taken over the writing of the index.")

    def _acquire(self, holder: str) -> None:
        watched, since = None, 0.0
        while True:
            found = self._read_or_create()
            if (seen := (found["_seq_no"], found["_source"]["holder"])) != watched:
                watched, since = seen, time.monotonic()
            is_free = seen[1] in (None, holder) or time.monotonic() - since > LEASE_SECONDS
            if is_free and self._replace(found, holder):
                return
            time.sleep(_POLL_SECONDS)

    def _read_or_create(self) -> Json:
        client = self._cluster.client
        try:
            if found := self._cluster.get(self._index, _ID):
                return found
        except Unavailable:
            if not self._cluster.has_lost(self._index):
                raise
            with explained():
                client.indices.delete(index=self._index, ignore=404)
        definition = {
            "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-2"},
            "mappings": {"dynamic": False},
        }
        with explained():
            # Another process may be first with either step.
            patiently = {"request_timeout": SLOW_SECONDS}
            client.indices.create(index=self._index, body=definition, ignore=400, **patiently)
            client.create(index=self._index, id=_ID, body={"holder": None}, ignore=409, **patiently)
        return self._read_or_create()

    def _renew(self, holder: str, is_over: threading.Event) -> None:
        while not is_over.wait(LEASE_SECONDS / 6):
            with suppress(Unavailable):  # `confirm` tells the writer
                self._pass(holder, holder)

    def _pass(self, holder: str, successor: str | None) -> bool:
        """False if `holder` has it no longer."""
        while (found := self._cluster.get(self._index, _ID)) and found["_source"][
            "holder"
        ] == holder:
            if self._replace(found, successor):
                return True
        return False

    def _replace(self, found: Json, holder: str | None) -> bool:
        with explained(), suppress(ConflictError):
            self._cluster.client.index(
                index=self._index,
                id=_ID,
                body={"holder": holder},
                if_seq_no=found["_seq_no"],
                if_primary_term=found["_primary_term"],
            )
            return True
        return False
