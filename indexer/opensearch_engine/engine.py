"""The engine: finds the live index behind its alias, updates it, and builds its successor."""

import re
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain, count

import msgspec
from msgspec.structs import replace

from catalog.errors import Unavailable
from catalog.settings.opensearch import OpenSearchSettings
from indexer.batch import Batch
from indexer.opensearch_engine import layout
from indexer.opensearch_engine.cluster import SLOW_SECONDS, Cluster, Json, explained
from indexer.opensearch_engine.documents import documents, filled_columns
from indexer.opensearch_engine.lease import Lease
from indexer.opensearch_engine.queries import ANY_PRODUCT, among
from indexer.opensearch_engine.search import MOST_BUCKETS
from indexer.opensearch_engine.state import State
from indexer.opensearch_engine.view import ClusterView

# A reader trusts its view for this long, and a writer waits as long before it returns. So a change
# is seen everywhere once it is acknowledged, yet few searches pay for a look at the state.
_TRUSTED_SECONDS = 0.05
_FIRST_VERSION = {"version": 1, "version_type": "external_gte"}  # so that a retry adds none
_PATIENTLY = {"request_timeout": SLOW_SECONDS}


class OpenSearchEngine:
    def __init__(self, settings: OpenSearchSettings) -> None:
        self._settings = settings
        self._alias = settings.index
        self._cluster = Cluster(settings)
        self._client = self._cluster.client
        self._lease = Lease(self._cluster, f"{self._alias}.lock")
        self._empty = ClusterView(self._cluster, self._alias, "empty", State("", [], 0, {}))
        self._latest = (self._empty, -_TRUSTED_SECONDS)  # with the time of asking

    def view(self) -> ClusterView:
        (view, asked_at), now = self._latest, time.monotonic()
        if now - asked_at < _TRUSTED_SECONDS:
            return view
        found = self._cluster.get(self._alias, layout.STATE, source=False)
        if found and _version(found) != view.version and (found := self._read()):
            view = ClusterView(self._cluster, self._alias, _version(found), _state(found))
        if not found and view is not self._empty:
            raise Unavailable("The search index is missing. `specseek reindex` builds it.")
        self._latest = (view, now)
        return view

    def warm(self) -> None:
        with suppress(Unavailable):  # a server starts without the cluster, and answers 503
            self.view()

    def signature(self) -> str | None:
        try:
            if (found := self._read()) is None:
                return None
            state = _state(found)
            is_whole = state.is_changing or state.size == self._size(self._alias)
        except Unavailable:
            if self._cluster.has_lost(self._alias):
                return None
            raise
        return state.signature if is_whole else None

    def writer_lock(self) -> AbstractContextManager[object]:
        return self._lease.held()

    def update(self, batch: Batch, deleted: Sequence[int]) -> None:
        if (found := self._read()) is None:
            raise Unavailable("The search index is missing. `specseek reindex` builds it.")
        state, target = _state(found), _for_writing(found["_index"])
        begun = self._record(target, replace(state, is_changing=True), found)
        self._lease.confirm()
        replaced = self._columns(target, among(layout.ID, [*batch.ids.tolist(), *deleted]))
        # With the state's version on each, a writer that stalls cannot undo its successor's work.
        fence = {"version": begun["_version"], "version_type": "external_gte"}
        removals = ({"_op_type": "delete", "_id": id} for id in deleted)
        self._cluster.write(target, (a | fence for a in chain(_additions(batch), removals)))
        self._refresh(target)
        if state.is_changing:
            columns = self._columns(target, ANY_PRODUCT)
        else:
            columns = Counter(state.columns) + filled_columns(batch) - replaced
        self._record(
            target, State(state.signature, state.routes, self._size(target), columns), begun
        )
        time.sleep(_TRUSTED_SECONDS)

    def rebuild(self, batches: Iterable[Batch], signature: str) -> None:
        self.tidy()
        index = f"{self._alias}.{secrets.token_hex(8)}"
        try:
            self._fill(index, batches, signature)
            self._lease.confirm()
            actions = [{"add": {"index": index, "alias": self._alias}}]
            actions += [{"remove_index": {"index": old}} for old in self._indexes() if old != index]
            with explained():
                self._client.indices.update_aliases(body={"actions": actions}, **_PATIENTLY)
        except BaseException:
            with suppress(Unavailable):
                self.tidy()
            raise
        time.sleep(_TRUSTED_SECONDS)

    def tidy(self) -> None:
        """Removes what failed rebuilds have left. OpenSearch merges segments by itself."""
        if unused := [index for index, is_live in self._indexes().items() if not is_live]:
            self._lease.confirm()
            with explained():
                self._client.indices.delete(index=unused, ignore_unavailable=True, **_PATIENTLY)

    def disk_bytes(self) -> int:
        """Replicas included."""
        with explained():
            stats = self._client.indices.stats(index=self._alias, metric="store", ignore=404)
        return int(stats.get("_all", {}).get("total", {}).get("store", {}).get("size_in_bytes", 0))

    def _fill(self, index: str, batches: Iterable[Batch], signature: str) -> None:
        target = _for_writing(index)
        definition = {**layout.definition(self._settings), "aliases": {target: {}}}
        with explained():
            self._client.indices.create(index=index, body=definition, **_PATIENTLY)
        size, columns = 0, Counter[str]()
        for batch in batches:
            self._cluster.write(target, (a | _FIRST_VERSION for a in _additions(batch)))
            size += len(batch.ids)
            columns += filled_columns(batch)
        self._record(target, State(signature, self._routes(index), size, columns))
        with explained():
            while self._client.cluster.health(
                index=index,
                params={"wait_for_no_initializing_shards": "true", "ignore": 408, **_PATIENTLY},
            )["initializing_shards"]:
                self._lease.confirm()
        self._refresh(target)
        if (held := self._size(target)) != size:
            raise Unavailable(f"The new index holds {held:,} of {size:,} products, so is not used.")

    def _routes(self, index: str) -> list[str]:
        routes: dict[int, str] = {}
        candidates = map(str, count())
        with explained():
            while len(routes) < self._settings.shards:
                route = next(candidates)
                [copies] = self._client.search_shards(index=index, routing=route)["shards"]
                routes[copies[0]["shard"]] = route
        return list(routes.values())

    def _indexes(self) -> dict[str, bool]:
        """Those that we built, and whether each is the live one."""
        with explained():
            found = self._client.indices.get_alias(index=f"{self._alias}.*")
        return {
            index: self._alias in own["aliases"]
            for index, own in found.items()
            if re.fullmatch(rf"{self._alias}\.[0-9a-f]{{16}}", index)
        }

    def _read(self) -> Json | None:
        return self._cluster.get(self._alias, layout.STATE)

    def _record(self, target: str, state: State, previous: Json | None = None) -> Json:
        """Fails if the state is no longer `previous`."""
        unchanged = {f"if{key}": previous[key] for key in ("_seq_no", "_primary_term") if previous}
        body = {layout.STATE: msgspec.json.encode(state).decode()}
        with explained():
            written: Json = self._client.index(
                index=target,
                id=layout.STATE,
                body=body,
                require_alias=True,
                **unchanged,
                **_PATIENTLY,
            )
        return written

    def _refresh(self, target: str) -> None:
        with explained():
            if self._client.indices.refresh(index=target, **_PATIENTLY)["_shards"]["failed"]:
                raise Unavailable("OpenSearch could not make a change searchable on every shard.")

    def _size(self, index: str) -> int:
        body = {"size": 0, "track_total_hits": True, "query": ANY_PRODUCT}
        return int(self._cluster.search(index, body, is_slow=True)["hits"]["total"]["value"])

    def _columns(self, index: str, products: Json) -> Counter[str]:
        terms = {"field": layout.COLUMNS, "size": MOST_BUCKETS}
        body = {"size": 0, "query": products, "aggs": {"own": {"terms": terms}}}
        buckets = self._cluster.search(index, body, is_slow=True)["aggregations"]["own"]["buckets"]
        return Counter({each["key"]: each["doc_count"] for each in buckets})


def _additions(batch: Batch) -> Iterator[Json]:
    return ({"_id": each[layout.ID], "_source": each} for each in documents(batch))


def _for_writing(index: str) -> str:
    """An alias of this index alone, which is gone once the index is."""
    return f"{index}.write"


def _version(found: Json) -> str:
    return f"{found['_index']} {found['_seq_no']}"


def _state(found: Json) -> State:
    try:
        return msgspec.json.decode(found["_source"][layout.STATE], type=State)
    except (KeyError, msgspec.DecodeError):
        return State("unreadable", [], 0, {})  # no signature equals it, so it is rebuilt
