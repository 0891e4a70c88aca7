"""Runs plans over the segments of one generation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from indexer.plan import Matches, Plan
from indexer.whoosh_engine.arrays import Rows, joined, run_heads
from indexer.whoosh_engine.columns import Kind
from indexer.whoosh_engine.counting import Found, Labels, Tally, histogram, variant_counts
from indexer.whoosh_engine.dictionary import decode_term, encode_terms, hash_terms
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.matching import AllMatcher, Matcher, Terms, bind, terms_in
from indexer.whoosh_engine.pruning import WORTH_PRUNING, contenders
from indexer.whoosh_engine.ranking import Ranked, Scorer, first_hits, rank
from indexer.whoosh_engine.segment import Postings

# The steps of a search ask about the same terms, so the latest lookups are kept.
_MOST_KEPT_TERMS = 20_000
_MOST_TERMS_TO_KEEP_AT_ONCE = 100


class _Lookups:
    def __init__(self, leaves: Sequence[Leaf]) -> None:
        self.frequencies: dict[str, int] = {}
        self.postings: dict[Leaf, dict[str, Postings | None]] = {leaf: {} for leaf in leaves}

    def add(self, terms: list[str]) -> None:
        hashes = hash_terms(encode_terms(terms))
        totals = [0] * len(terms)
        for leaf, known in self.postings.items():
            found = leaf.segment.postings(hashes)
            for at, postings in enumerate(found):
                # Never replaced, because a search in another thread tells terms apart by identity.
                known.setdefault(terms[at], postings)
                if postings:
                    totals[at] += postings.count
        self.frequencies.update(zip(terms, totals, strict=True))


class ArrayView:
    def __init__(self, leaves: Sequence[Leaf], version: str) -> None:
        self.leaves = leaves
        self.version = version
        self.size = sum(leaf.size for leaf in leaves)
        self._all_rows = sum(leaf.segment.size for leaf in leaves)
        self._lookups = _Lookups(leaves)
        self._labels: dict[str, Labels] = {}

    @cached_property
    def number_columns(self) -> Mapping[str, int]:
        return self._filled("number")

    @cached_property
    def label_columns(self) -> Mapping[str, int]:
        return self._filled("label")

    def _filled(self, kind: Kind) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for leaf in self.leaves:
            for layout in leaf.segment.layouts.values():
                if layout.kind == kind:
                    counts[layout.name] += -(-layout.filled * leaf.size // leaf.segment.size)
        return dict(counts)

    def _look_up(self, terms: Iterable[str]) -> _Lookups:
        if len(self._lookups.frequencies) > _MOST_KEPT_TERMS:
            self._lookups = _Lookups(self.leaves)
        lookups = self._lookups
        known = lookups.frequencies
        if missing := [term for term in terms if term not in known]:
            lookups.add(missing)
        return lookups

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        if len(terms) <= _MOST_TERMS_TO_KEEP_AT_ONCE:
            return list(map(self._look_up(terms).frequencies.__getitem__, terms))
        hashes = hash_terms(encode_terms(terms))
        order = hashes.argsort()  # searching in order stays in the cache
        totals = np.zeros(len(terms), np.int64)
        for leaf in self.leaves:
            totals[order] += leaf.segment.dictionary.look_up(hashes[order])[1]
        counts: list[int] = totals.tolist()
        return counts

    def complete(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        if not self.leaves or limit <= 0:
            return []
        [start] = encode_terms([prefix])
        dictionaries = [leaf.segment.dictionary for leaf in self.leaves]
        spans = [(terms, *terms.starting_with(start)) for terms in dictionaries]
        counts = joined([terms.frequencies(ordinals) for terms, ordinals, _ in spans])
        if len(spans) > 1 and len(counts):
            # Each term's total goes to one of its entries, and the others become zero.
            hashes = joined([terms.hashes.take(ordinals) for terms, ordinals, _ in spans])
            order = hashes.argsort()
            heads = run_heads(hashes.take(order)).nonzero()[0]
            totals = np.add.reduceat(counts.take(order), heads)
            counts[:] = 0
            counts[order.take(heads)] = totals
        least = max(np.partition(counts, -limit)[-limit], 1) if len(counts) > limit else 1
        places = (counts >= least).nonzero()[0]
        if len(places) > limit:
            keys = joined([keys for _, _, keys in spans]).take(places)
            places = np.sort(places[np.lexsort((keys, -counts.take(places)))[:limit]])
        texts: list[bytes] = []
        first = 0
        for terms, ordinals, _ in spans:
            own = places[(places >= first) & (places < first + len(ordinals))]
            texts += terms.terms(ordinals.take(own - first))
            first += len(ordinals)
        ranked = sorted(zip((-counts.take(places)).tolist(), texts, strict=True))
        return [(decode_term(text), -cost) for cost, text in ranked]

    def run(self, plan: Plan) -> Matches:
        nodes = [plan.match, *plan.boosts, *[node for _, node in plan.choices]]
        postings = self._look_up(terms_in(nodes)).postings
        bound = [
            (leaf, match, terms)
            for leaf, terms in postings.items()
            if (match := bind(plan.match, leaf.segment, terms))
        ]
        if plan.count or plan.facets or plan.histograms:
            return self._run_counted(plan, bound)
        return _run_uncounted(plan, bound)

    def _run_counted(self, plan: Plan, bound: list[tuple[Leaf, Matcher, Terms]]) -> Matches:
        wanted = plan.offset + plan.limit
        found: Found = []
        # For each facet with a choice of its own: the matches under all the other choices.
        widened: dict[str, Found] = {
            name: [] for name, _ in plan.choices if name in plan.facets or name in plan.histograms
        }
        ranked: list[Ranked] = []
        for leaf, match, terms in bound:
            rows = leaf.alive(match.rows())
            if len(rows) and plan.choices:
                rows = _choose(plan, leaf, terms, rows, widened)
            if len(rows):
                found.append((leaf, rows))
                if plan.limit:
                    ranked += rank(plan, Scorer(plan, match, leaf.segment, terms), rows)

        tally = Tally(found, plan.fold, self._all_rows)
        matches = _matches(first_hits(ranked, wanted, plan.fold)[plan.offset :], tally.total)
        if matches.ids and tally.total < sum([len(rows) for _, rows in found]):
            matches.variants = variant_counts(found, matches.families)
        for name in plan.facets:
            own = Tally(widened[name], plan.fold, self._all_rows) if name in widened else tally
            known = own.total and name in self.label_columns
            matches.facets[name] = (
                own.facet(self._labels_of(name), plan.facet_size) if known else []
            )
        for name in plan.histograms:
            if described := histogram(widened.get(name, found), name):
                matches.histograms[name] = described
        return matches

    def _labels_of(self, name: str) -> Labels:
        if name not in self._labels:
            self._labels[name] = Labels(name, self.leaves)
        return self._labels[name]


def _choose(plan: Plan, leaf: Leaf, terms: Terms, rows: Rows, widened: dict[str, Found]) -> Rows:
    """The rows that pass every choice. Adds to `widened` those that each facet is counted over."""
    masks = []
    for name, node in plan.choices:
        choice = bind(node, leaf.segment, terms)
        masks.append((name, choice.holds(rows) if choice else np.zeros(len(rows), np.bool_)))

    def passing(ignored: str | None) -> Rows:
        needed = [mask for name, mask in masks if name != ignored]
        return rows.compress(np.logical_and.reduce(needed)) if needed else rows

    for name, found in widened.items():
        if len(others := passing(name)):
            found.append((leaf, others))
    return passing(None)


def _run_uncounted(plan: Plan, bound: list[tuple[Leaf, Matcher, Terms]]) -> Matches:
    wanted = plan.offset + plan.limit
    hits: list[Ranked] = []
    searched: list[tuple[Leaf, Matcher]] = []
    for leaf, match, terms in bound if plan.limit else ():
        segment = leaf.segment
        scorer = Scorer(plan, match, segment, terms)
        if plan.choices:
            choices = [choice for _, node in plan.choices if (choice := bind(node, segment, terms))]
            if len(choices) < len(plan.choices):
                continue
            required = match.children if isinstance(match, AllMatcher) else [match]
            match = AllMatcher(segment, required + choices)
        searched.append((leaf, match))
        rows = None
        if plan.sort is None and match.size > WORTH_PRUNING:
            bar = -hits[-1][1] if len(hits) == wanted else None
            rows = contenders(plan, match, scorer, leaf.live, bar)
        if rows is None:
            rows = leaf.alive(match.rows())
        if len(rows):
            hits = first_hits([*hits, *rank(plan, scorer, rows)], wanted, plan.fold)

    matches = _matches(hits[plan.offset :], len(hits))
    if plan.fold and matches.ids:
        families = np.array(matches.families)
        members = [(leaf, m, leaf.alive(leaf.segment.members(families))) for leaf, m in searched]
        if sum([len(rows) for _, _, rows in members]) > len(families):
            found = [(leaf, match.narrow(rows)) for leaf, match, rows in members if len(rows)]
            matches.variants = variant_counts(found, matches.families)
    return matches


def _matches(hits: list[Ranked], total: int) -> Matches:
    return Matches(
        total=total,
        ids=[hit[2] for hit in hits],
        scores=[0.0 - hit[1] for hit in hits],
        families=[hit[3] for hit in hits],
        variants=[1] * len(hits),
    )
