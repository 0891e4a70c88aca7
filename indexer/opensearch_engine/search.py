"""Answers a plan: one request for hits and counts, and one more for what depends on those."""

import sys
from collections.abc import Callable
from itertools import pairwise

from indexer.opensearch_engine import layout
from indexer.opensearch_engine.cluster import Json
from indexer.opensearch_engine.queries import among, matching, ranking
from indexer.plan import All, Histogram, Matches, Plan, Sort, histogram_edges

MOST_BUCKETS = 60_000  # a reply may have 65,535
# Families are counted by a sketch, which is all but exact up to these numbers.
_EXACT_TOTAL = 40_000
_EXACT_FACET = 3_000
_MOST_FOLDED_LABELS = 2_000  # each has a sketch of its own
# Each shard reports this many more labels than are wanted, for those that lead only overall.
_SPARE_LABELS = 500
_SPARE_FOLDED_LABELS = 100

# The value of the last field, but the same for all products that an earlier field has placed.
_LATER_SORT = """
for (def field : params.earlier) {
    if (doc.containsKey(field) && !doc[field].isEmpty()) return 0;
}
if (!doc.containsKey(params.field) || doc[params.field].isEmpty()) return params.last;
def values = doc[params.field];
return values[params.last < 0 ? values.size() - 1 : 0];
"""


class Search:
    def __init__(self, plan: Plan, ask: Callable[[Json], Json]) -> None:
        self._plan = plan
        self._ask = ask

    def matches(self) -> Matches:
        plan = self._plan
        query, excess = ranking(plan) if plan.limit else (matching(plan.match), 0.0)
        reply = self._ask({"query": query, "aggs": self._first_counts(), **self._page()})
        hits, counts = reply["hits"]["hits"], reply.get("aggregations", {})
        found = Matches(
            total=self._total(reply),
            ids=[hit["sort"][-1] for hit in hits],
            scores=[hit["sort"][-2] - excess for hit in hits],
            families=[hit["fields"][layout.FAMILY][0] for hit in hits],
            variants=[1] * len(hits),
            facets={
                column: self._facet(column, counts[f"facet{at}"])
                for at, column in enumerate(plan.facets)
            },
        )
        spans = {column: counts[f"span{at}"]["own"] for at, column in enumerate(plan.histograms)}
        edges = {c: histogram_edges(s["min"], s["max"]) for c, s in spans.items() if s["count"]}
        has_variants = plan.fold and hits and reply["hits"]["total"]["value"] > len(hits)
        if edges or has_variants:
            self._complete(found, edges)
        return found

    def _page(self) -> Json:
        plan = self._plan
        page: Json = {"size": plan.limit, "track_total_hits": plan.count or plan.fold}
        if plan.choices:
            page["post_filter"] = self._chosen()
        if plan.limit:
            page |= {
                "from": plan.offset,
                "sort": [*(_sort_keys(plan.sort) if plan.sort else ()), "_score", layout.ID],
                "stored_fields": "_none_",
                "docvalue_fields": [layout.FAMILY],
            }
            if plan.fold:
                page["collapse"] = {"field": layout.FAMILY}
        return page

    def _chosen(self, ignored: str | None = None) -> Json:
        nodes = tuple(node for name, node in self._plan.choices if name != ignored)
        return matching(All(nodes)) if nodes else {"match_all": {}}

    def _within_choices(self, count: Json, ignored: str | None = None) -> Json:
        return {"filter": self._chosen(ignored), "aggs": {"own": count}}

    def _first_counts(self) -> Json:
        plan = self._plan
        counts: Json = {}
        if plan.fold and plan.count:
            counts["total"] = self._within_choices(_families(_EXACT_TOTAL))
        for at, column in enumerate(plan.facets):
            counts[f"facet{at}"] = self._labels(column, plan.facet_size * (3 if plan.fold else 1))
        for at, column in enumerate(plan.histograms):
            span = {"stats": {"field": layout.number_field(column)}}
            counts[f"span{at}"] = self._within_choices(span, column)
        return counts

    def _total(self, reply: Json) -> int:
        plan, hits = self._plan, len(reply["hits"]["hits"])
        seen = plan.offset + hits if hits else 0
        if not plan.count or 0 < hits < plan.limit:
            return seen
        if plan.fold:
            return max(seen, int(reply["aggregations"]["total"]["own"]["value"]))
        return int(reply["hits"]["total"]["value"])

    def _labels(self, column: str, size: int) -> Json:
        field, start = layout.label_field(column)
        size = max(min(size, MOST_BUCKETS), 1)
        terms = {"field": field, "size": size, "shard_size": size + _SPARE_LABELS}
        if start:
            terms["include"] = layout.starting_with(start)
        count: Json = {"terms": terms}
        if self._plan.fold:
            terms |= {"collect_mode": "breadth_first", "shard_size": size + _SPARE_FOLDED_LABELS}
            count["aggs"] = {"families": _families(_EXACT_FACET)}
        return self._within_choices(count, column)

    def _facet(self, column: str, counted: Json) -> list[tuple[str, int]]:
        plan, buckets = self._plan, counted["own"]["buckets"]
        start = layout.label_field(column)[1]
        keys = [each["key"][len(start) :] for each in buckets]
        counts = [each["families"]["value"] if plan.fold else each["doc_count"] for each in buckets]
        best = sorted((-count, key) for count, key in zip(counts, keys, strict=True))
        best = best[: plan.facet_size]
        # Labels are fetched by their products, and one left out may still have more families.
        if (
            plan.fold
            and best
            and counted["own"]["sum_other_doc_count"]
            and best[-1] > (-buckets[-1]["doc_count"], keys[-1])
            and len(buckets) < _MOST_FOLDED_LABELS
        ):
            more = self._labels(column, min(8 * len(buckets), _MOST_FOLDED_LABELS))
            return self._facet(column, self._count(matching(plan.match), {"more": more})["more"])
        return [(key, -cost) for cost, key in best]

    def _complete(self, found: Matches, edges: dict[str, list[float]]) -> None:
        """Adds the bars of the histograms, and the sizes of the families on the page."""
        counts = {
            f"bars{at}": self._within_choices(_bars(column, own), column)
            for at, (column, own) in enumerate(edges.items())
        }
        query = matching(self._plan.match)
        if self._plan.fold and found.ids:
            shown = among(layout.FAMILY, found.families)
            counts["variants"] = {
                "filter": {"bool": {"filter": [shown, self._chosen()]}},
                "aggs": {"own": {"terms": {"field": layout.FAMILY, "size": len(found.ids)}}},
            }
            if not edges:
                query = {"bool": {"filter": [query, shown]}}
        counted = self._count(query, counts)
        for at, (column, own) in enumerate(edges.items()):
            bars = {bar["key"]: bar["doc_count"] for bar in counted[f"bars{at}"]["own"]["buckets"]}
            found.histograms[column] = Histogram(own, [bars[str(n)] for n in range(len(bars))])
        if "variants" in counted:
            sizes = {b["key"]: b["doc_count"] for b in counted["variants"]["own"]["buckets"]}
            found.variants = [sizes.get(family, 1) for family in found.families]

    def _count(self, query: Json, counts: Json) -> Json:
        body = {"query": query, "size": 0, "track_total_hits": False, "aggs": counts}
        return dict(self._ask(body)["aggregations"])


def _families(exact_up_to: int) -> Json:
    return {"cardinality": {"field": layout.FAMILY, "precision_threshold": exact_up_to}}


def _bars(column: str, edges: list[float]) -> Json:
    bounds = pairwise([None, *edges[1:-1], None])
    ranges = [{"key": str(n), "from": low, "to": high} for n, (low, high) in enumerate(bounds)]
    return {"range": {"field": layout.number_field(column), "ranges": ranges}}


def _sort_keys(sort: Sort) -> list[Json]:
    fields = list(map(layout.number_field, sort.columns))
    order = "desc" if sort.descending else "asc"
    last = -sys.float_info.max if sort.descending else sys.float_info.max
    keys: list[Json] = [{f: {"order": order, "unmapped_type": "double"}} for f in fields[:1]]
    for at in range(1, len(fields)):
        params = {"earlier": fields[:at], "field": fields[at], "last": last}
        script = {"source": _LATER_SORT, "params": params}
        keys.append({"_script": {"type": "number", "order": order, "script": script}})
    return keys
