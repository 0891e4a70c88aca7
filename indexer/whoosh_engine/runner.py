"""Runs plans over all the segments of a view."""

from collections.abc import Sequence
from math import inf

import numpy as np
from msgspec.structs import replace

from indexer.arrays import Array
from indexer.plan import EVERYTHING, NOTHING, Histogram, Matches, Plan, histogram_edges
from indexer.term_list import encode_terms, hash_terms
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import add_frequencies
from indexer.whoosh_engine.kernels.matching import matches
from indexer.whoosh_engine.kernels.selection import best_hits
from indexer.whoosh_engine.kernels.tallies import count_bars, count_labels, count_matches, extremes
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.program import Program
from indexer.whoosh_engine.tables import Tables

_MOST_CENSUSES = 32
_UNCOUNTED = np.empty((k.MASK + 1, 0), np.int64)


class Runner:
    def __init__(self, leaves: Sequence[Leaf]) -> None:
        self._tables = Tables(leaves)
        self._segments = self._tables.segments.records
        self._censuses: dict[Plan, Matches] = {}
        self._latest: tuple[bytes, Array, object] = b"", _UNCOUNTED, None

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        totals = np.zeros(len(terms), np.int64)
        add_frequencies(self._segments, hash_terms(encode_terms(terms)), totals)
        counts: list[int] = totals.tolist()
        return counts

    def run(self, plan: Plan) -> Matches:
        result = Matches(total=0, ids=[], scores=[], families=[], variants=[])
        if plan.match is NOTHING:
            result.facets = {name: [] for name in plan.facets}
            return result
        program = Program(self._tables, plan.match, [node for _, node in plan.choices])
        found = _UNCOUNTED
        if plan.count or plan.facets or plan.histograms:
            is_faceted = plan.choices and any(
                name in plan.facets or name in plan.histograms for name, _ in plan.choices
            )
            found = self._chosen(plan) if is_faceted else self._matches(program)
            if plan.match == EVERYTHING and not plan.choices:
                census = self._census(plan, found)
                result = replace(census, facets=dict(census.facets))
            else:
                self._count(plan, found, result)
        if plan.limit and (result.total or found is _UNCOUNTED):
            self._add_hits(plan, program, found, result)
        return result

    def _add_hits(self, plan: Plan, program: Program, found: Array, result: Matches) -> None:
        program.add_boosts(plan.boosts)
        hits = best_hits(
            self._segments,
            program.steps(),
            program.root,
            program.signal_steps(plan.signals),
            program.sort_steps(plan.sort) if plan.sort else b"",
            found,
            plan.offset,
            plan.limit,
            plan.fold,
        )
        _, costs, result.ids, result.families, _, result.variants = hits.T.tolist()
        result.scores = [-cost / k.SCORE_UNIT for cost in costs]
        result.total = max(result.total, len(costs))

    def _census(self, plan: Plan, everything: Array) -> Matches:
        """The counts of the whole catalogue. They are facts of the view, so each is made once."""
        bare = replace(plan, boosts=(), signals=(), sort=None, offset=0, limit=0)
        if (counts := self._censuses.get(bare)) is None:
            if len(self._censuses) >= _MOST_CENSUSES:
                self._censuses.clear()
            counts = Matches(total=0, ids=[], scores=[], families=[], variants=[])
            self._count(plan, everything, counts)
            self._censuses[bare] = counts
        return counts

    def _count(self, plan: Plan, found: Array, result: Matches) -> None:
        if found.size:
            result.total = count_matches(self._segments, found, plan.fold)
        for name in plan.facets:
            among = self._without_choice(plan, name, found)
            result.facets[name] = self._facet(plan, name, among) if among.size else []
        for name in plan.histograms:
            if histogram := self._histogram(name, self._without_choice(plan, name, found)):
                result.histograms[name] = histogram

    def _matches(self, program: Program) -> Array:
        """One page counts the same matches several times in a row, so the latest are kept."""
        steps, latest = program.steps(), self._latest
        if steps != latest[0]:
            # The program stays too, and with it the tables whose addresses are in the steps.
            self._latest = latest = steps, matches(self._segments, steps, _UNCOUNTED), program
        return latest[1]

    def _chosen(self, plan: Plan, ignored: str | None = None) -> Array:
        found = self._matches(Program(self._tables, plan.match, []))
        choices = [node for name, node in plan.choices if name != ignored]
        if not choices or not found.size:
            return found
        program = Program(self._tables, EVERYTHING, choices)
        return matches(self._segments, program.steps(), found)

    def _without_choice(self, plan: Plan, ignored: str, found: Array) -> Array:
        is_chosen = any(name == ignored for name, _ in plan.choices)
        return self._chosen(plan, ignored) if is_chosen else found

    def _facet(self, plan: Plan, name: str, found: Array) -> list[tuple[str, int]]:
        table, labels = self._tables.labels(name)
        places, counts = count_labels(
            self._segments, found, plan.fold, table.records, len(labels), plan.facet_size
        ).tolist()
        return list(zip(map(labels.__getitem__, places), counts, strict=True))

    def _histogram(self, name: str, found: Array) -> Histogram | None:
        """A product counts once in each bar in which it has a value."""
        table = self._tables.numbers(name)
        least, greatest = extremes(self._segments, found, table.records)
        if least > greatest:
            return None
        edges = histogram_edges(least, greatest)
        limits = np.array([*edges[:-1], inf])
        return Histogram(edges, count_bars(self._segments, found, table.records, limits).tolist())
