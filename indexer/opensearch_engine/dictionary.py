"""What the index knows of terms: how common each is, and which start with a prefix."""

from collections import Counter
from collections.abc import Sequence

from indexer.opensearch_engine import layout
from indexer.opensearch_engine.cluster import Cluster, Json
from indexer.opensearch_engine.search import MOST_BUCKETS
from indexer.terms import WRITTEN

# Completions are nominated by this many matching products of each shard, so that a keystroke
# costs the same in any catalogue.
_WORDS_SAMPLE = 50_000
_TERMS_SAMPLE = 2_000
_LONGEST_PREFIX = 400  # a regular expression may have 1,000 characters


class Dictionary:
    def __init__(self, cluster: Cluster, alias: str, routes: Sequence[str]) -> None:
        self._cluster = cluster
        self._alias = alias
        self._routes = routes

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        """Asks each shard for the statistics of a made-up document, which reads no postings."""
        spellings = list(map(layout.spelled, terms))
        if not any(spellings):
            return [0] * len(terms)
        request = {
            "doc": {layout.IMPACTS: layout.BETWEEN_TERMS.join(set(spellings))},
            "term_statistics": True,
            **dict.fromkeys(("field_statistics", "positions", "offsets", "payloads"), False),
        }
        requests = [{**request, "routing": route} for route in self._routes]
        counts: Counter[str] = Counter()
        for shard in self._cluster.term_vectors(self._alias, requests):
            known = shard.get("term_vectors", {}).get(layout.IMPACTS, {}).get("terms", {})
            counts.update({term: own.get("doc_freq", 0) for term, own in known.items()})
        return [counts[spelling] for spelling in spellings]

    def complete(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        if limit <= 0 or len(prefix) > _LONGEST_PREFIX:
            return []
        found = self._words(limit) if prefix == WRITTEN else self._sampled(prefix, limit)
        return sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))[:limit]

    def _sampled(self, prefix: str, limit: int) -> dict[str, int]:
        prefix, is_word = layout.spelled(prefix), prefix.startswith(WRITTEN)
        terms = {
            "field": layout.WORDS if is_word else layout.TERMS,
            "include": layout.starting_with(prefix),
            "size": min(limit, MOST_BUCKETS),
            # Numbering every term of a shard, as is usual, would take seconds after each update.
            "execution_hint": "global_ordinals" if is_word else "map",
        }
        body = {
            **_counting(terms),
            "query": {"prefix": {layout.IMPACTS: prefix}},
            "terminate_after": _WORDS_SAMPLE if is_word else _TERMS_SAMPLE,
        }
        reply = self._cluster.search(self._alias, body)
        found = _counts(reply)
        if reply.get("terminated_early") or len(self._routes) > 1:
            return dict(zip(found, self.frequencies(list(found)), strict=True))
        return found

    def _words(self, limit: int) -> dict[str, int]:
        """The commonest of all words, in several parts if one reply cannot hold them."""

        def part(**rest: object) -> dict[str, int]:
            terms = {"field": layout.WORDS, "size": min(limit, MOST_BUCKETS), **rest}
            return _counts(self._cluster.search(self._alias, _counting(terms), is_slow=True))

        found = part()
        if len(found) == MOST_BUCKETS < limit:
            parts = limit // MOST_BUCKETS + 2
            for number in range(parts):
                found |= part(include={"partition": number, "num_partitions": parts})
        return found


def _counting(terms: Json) -> Json:
    return {"size": 0, "track_total_hits": False, "aggs": {"own": {"terms": terms}}}


def _counts(reply: Json) -> dict[str, int]:
    return {each["key"]: each["doc_count"] for each in reply["aggregations"]["own"]["buckets"]}
