"""The index as searches see it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial

from indexer.opensearch_engine.cluster import Cluster
from indexer.opensearch_engine.dictionary import Dictionary
from indexer.opensearch_engine.search import Search
from indexer.opensearch_engine.state import LABEL, NUMBER, State
from indexer.plan import EVERYTHING, NOTHING, Matches, Plan

_REMEMBERED_COMPLETIONS = 2_000


class ClusterView:
    """Follows the alias, so one that is kept past a change answers from the newer index."""

    def __init__(self, cluster: Cluster, alias: str, version: str, state: State) -> None:
        self.version = version
        self.size = state.size
        self.number_columns: Mapping[str, int] = state.columns_of(NUMBER)
        self.label_columns: Mapping[str, int] = state.columns_of(LABEL)
        self._search = partial(cluster.search, alias)
        self._dictionary = Dictionary(cluster, alias, state.routes)
        self._complete = lru_cache(_REMEMBERED_COMPLETIONS)(self._dictionary.complete)

    def run(self, plan: Plan) -> Matches:
        if not self.size or plan.match == NOTHING:
            facets: dict[str, list[tuple[str, int]]] = {column: [] for column in plan.facets}
            return Matches(total=0, ids=[], scores=[], families=[], variants=[], facets=facets)
        is_survey = plan.match == EVERYTHING and not plan.limit
        return Search(plan, partial(self._search, is_slow=is_survey)).matches()

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        return self._dictionary.frequencies(terms) if self.size else [0] * len(terms)

    def complete(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        return list(self._complete(prefix, limit)) if self.size else []
