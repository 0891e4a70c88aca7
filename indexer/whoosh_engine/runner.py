"""Runs plans over all the segments of a view."""

from collections.abc import Container, Iterator, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from indexer.arrays import Mask
from indexer.plan import EVERYTHING, NOTHING, Matches, Plan
from indexer.whoosh_engine.counting import Found, Labels, Tally, histogram
from indexer.whoosh_engine.dictionary import encode_terms, hash_terms
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import add_frequencies
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.program import Program
from indexer.whoosh_engine.ranking import Hit, Search, merged

_MOST_CENSUSES = 32


class Runner:
    def __init__(self, leaves: Sequence[Leaf], label_columns: Container[str]) -> None:
        self._leaves = leaves
        self._all_rows = sum(leaf.segment.size for leaf in leaves)
        self._label_columns = label_columns
        self._labels: dict[str, Labels] = {}
        self._censuses: dict[Plan, Matches] = {}

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        hashes, totals = hash_terms(encode_terms(terms)), np.zeros(len(terms), np.int64)
        for leaf in self._leaves:
            add_frequencies(leaf.index.hashes, leaf.index.starts, hashes, totals)
        counts: list[int] = totals.tolist()
        return counts

    def run(self, plan: Plan) -> Matches:
        boosts = plan.boosts if plan.limit and plan.match is not NOTHING else ()
        program = Program(plan.match, [node for _, node in plan.choices], boosts)
        if not (plan.count or plan.facets or plan.histograms):
            return self._uncounted(plan, program)
        if plan.match != EVERYTHING or plan.choices:
            return self._counted(plan, program)
        counts, page = self._census(plan), self._uncounted(plan, program)
        return replace(page, total=counts.total, facets=counts.facets, histograms=counts.histograms)

    def _census(self, plan: Plan) -> Matches:
        """The counts of the whole catalogue. They are facts of the view, so each is made once."""
        bare = replace(plan, boosts=(), signals=(), sort=None, offset=0, limit=0)
        if (counts := self._censuses.get(bare)) is None:
            if len(self._censuses) >= _MOST_CENSUSES:
                self._censuses.clear()
            counts = self._censuses[bare] = self._counted(bare, Program(EVERYTHING, ()))
        return counts

    def _searches(self, program: Program) -> Iterator[Search]:
        return (search for leaf in self._leaves if (search := Search(program, leaf)).size)

    def _counted(self, plan: Plan, program: Program) -> Matches:
        found: Found = []
        hits: list[Hit] = []
        for search in self._searches(program):
            rows, scores = search.scored(plan)
            if len(rows):
                found.append((search.leaf, rows))
                if plan.limit:
                    hits = merged(hits, search.hits(plan, rows, scores), plan)
        tally = Tally(found, plan.fold, self._all_rows)
        matches = _matches(hits[plan.offset :], tally.total, tally)
        chosen = {name for name, _ in plan.choices}
        for name in plan.facets:
            own = tally
            if name in chosen:
                own = Tally(self._without_choice(plan, name), plan.fold, self._all_rows)
            matches.facets[name] = self._facet(own, name, plan.facet_size)
        for name in plan.histograms:
            among = self._without_choice(plan, name) if name in chosen else found
            if described := histogram(among, name):
                matches.histograms[name] = described
        return matches

    def _without_choice(self, plan: Plan, ignored: str) -> Found:
        program = Program(plan.match, [node for name, node in plan.choices if name != ignored])
        found = [(search.leaf, search.matching()) for search in self._searches(program)]
        return [(leaf, rows) for leaf, rows in found if len(rows)]

    def _facet(self, tally: Tally, name: str, size: int) -> list[tuple[str, int]]:
        if not tally.total or name not in self._label_columns:
            return []
        if name not in self._labels:
            self._labels[name] = Labels(name, self._leaves)
        return tally.facet(self._labels[name], size)

    def _uncounted(self, plan: Plan, program: Program) -> Matches:
        hits: list[Hit] = []
        searches = list(self._searches(program)) if plan.limit else []
        for search in searches:
            bar = -hits[-1][k.COST] if len(hits) == plan.offset + plan.limit else k.NO_MATCH
            hits = merged(hits, search.hits_from(plan, bar), plan)
        page = hits[plan.offset :]
        matches = _matches(page, len(hits), Tally([], False, 0))
        if plan.fold and (kin := [hit for hit in page if self._has_kin[hit[k.FAMILY_CODE]]]):
            families = np.array([hit[k.FAMILY] for hit in kin])
            found = [(s.leaf, s.matching(s.leaf.segment.members(families))) for s in searches]
            sizes = Tally(found, True, self._all_rows).variants([h[k.FAMILY_CODE] for h in kin])
            of_family = dict(zip(families.tolist(), sizes, strict=True))
            matches.variants = [of_family.get(family, 1) for family in matches.families]
        return matches

    @cached_property
    def _has_kin(self) -> Mask:
        """By family code: whether the family has several rows. Most have one."""
        has_kin, first = np.zeros(self._all_rows, np.bool_), 0
        for leaf in self._leaves:
            codes = leaf.family_codes
            has_kin[codes[codes != np.arange(first, first + len(codes), dtype=np.int32)]] = True
            first += len(codes)
        return has_kin


def _matches(page: list[Hit], total: int, tally: Tally) -> Matches:
    if not page:
        return Matches(total=total, ids=[], scores=[], families=[], variants=[])
    _, costs, ids, families, family_codes, _ = map(list, zip(*page, strict=True))
    return Matches(
        total=total,
        ids=ids,
        scores=[-cost / k.SCORE_UNIT for cost in costs],
        families=families,
        variants=tally.variants(family_codes),
    )
