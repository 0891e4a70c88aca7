"""Finds the best matches of a wide query without visiting them all, after MaxScore.

The weightiest terms are summed first. Their best rows, scored in full, set a bar that the page's
last hit must reach. Terms that together cannot lift a row to the bar are then only probed, for
rows that still can. No row that could be on the page is lost.
"""

import numpy as np

from indexer.plan import Plan
from indexer.whoosh_engine.arrays import Array, Mask, Rows, distinct, joined, rows_where
from indexer.whoosh_engine.matching import AllMatcher, Matcher, SomeMatcher, TermMatcher
from indexer.whoosh_engine.ranking import Scorer
from indexer.whoosh_engine.segment import Postings

WORTH_PRUNING = 200  # matches
_FIRST_POSTINGS = 4000
_SEEDS_PER_HIT = 6
_FEW_CONTENDERS = 100
_FULL_SUM = 60000  # what the terms' ceilings add up to in the 16-bit sums
_SLACK = 1e-4  # covers the rounding of signals
# A term is summed after all if it has at most this many postings for each one summed already.
_CHEAP_SHARE = 0.5


class _Sums:
    """By row, a bound on what the terms added so far give it, in units of `1 / scale`."""

    def __init__(self, scorer: Scorer, scale: float) -> None:
        self._scorer, self.scale = scorer, scale
        self._sums = np.zeros(scorer.segment.size, np.uint16)
        self._touched: list[Array] = []

    def add(self, terms: list[Postings]) -> None:
        if not terms:
            return
        segment, weights = self._scorer.segment, self._scorer.weights
        rows = np.concatenate([term.rows for term in terms], dtype=np.intp)
        factors = np.array([weights[term] * self.scale for term in terms], np.float32)
        gains = factors.repeat([term.count for term in terms])
        gains *= joined([segment.own_impacts(term) for term in terms])
        np.add.at(self._sums, rows, np.ceil(gains, out=gains).astype(np.uint16))
        self._touched.append(rows)

    def best(self, count: int) -> Rows:
        """Rows with high sums. One row may take several of the `count` places."""
        rows = joined(self._touched)
        if len(rows) > count:
            rows = rows.take(self._sums.take(rows).argpartition(-count)[-count:])
        return distinct(rows.astype(np.int32))

    def reaching(self, score: float) -> tuple[Rows, Array]:
        """The rows whose sum reaches a positive score, and their sums as scores."""
        least = min(max(int(score * self.scale), 1), 2**16 - 1)
        if sum(map(len, self._touched)) * 12 > len(self._sums):
            rows = rows_where(self._sums >= least)
        else:
            touched = joined(self._touched)
            rows = distinct(touched.compress(self._sums.take(touched) >= least).astype(np.int32))
        return rows, self._sums.take(rows) / self.scale


def contenders(
    query: Plan, match: Matcher, scorer: Scorer, live: Mask | None, bar: float | None
) -> Rows | None:
    """Live matches that include every hit, or None if no match can be ruled out.

    `bar` is a score that a pageful of hits in other segments already reach.
    """
    weights, segment = scorer.weights, scorer.segment
    ceilings = {term: weight * term.peak for term, weight in weights.items() if weight > 0}
    if not 0 < len(ceilings) < 2**16 - _FULL_SUM:
        return None
    terms = sorted(ceilings, key=lambda term: term.count / ceilings[term])
    check = _unproven(match, scorer)

    def matching(rows: Rows) -> Rows:
        rows = rows if live is None else rows[live.take(rows)]
        return check.narrow(rows) if len(rows) else rows

    sums = _Sums(scorer, _FULL_SUM / sum(ceilings.values()))
    added = postings = 0
    budget, seeds = _FIRST_POSTINGS, _SEEDS_PER_HIT * (query.offset + query.limit)
    while bar is None:
        if added == len(terms) and seeds > 4 * postings:
            return None
        first = added
        while added < len(terms) and (added == first or postings + terms[added].count <= budget):
            postings += terms[added].count
            added += 1
        sums.add(terms[first:added])
        bar = _last_score(query, scorer, matching(sums.best(seeds)))
        budget, seeds = 4 * budget, 4 * seeds

    needed = bar - scorer.ceiling_without_terms() - _SLACK * (1 + abs(bar))
    if needed <= 0:
        return None
    rest = sum(ceilings[term] for term in terms[added:])
    if not added and rest < needed:
        return terms[0].rows[:0]
    first = added
    while added < len(terms) and (rest >= needed or terms[added].count <= postings * _CHEAP_SHARE):
        rest -= ceilings[terms[added]]
        postings += terms[added].count
        added += 1
    sums.add(terms[first:added])

    rows, bounds = sums.reaching(needed - rest)
    for term in sorted(terms[added:], key=ceilings.__getitem__, reverse=True):
        if len(rows) <= _FEW_CONTENDERS:
            break
        rest -= ceilings[term]
        bounds += segment.impacts(term, rows) * weights[term]
        places = (bounds >= needed - rest).nonzero()[0]
        rows, bounds = rows.take(places), bounds.take(places)
    return matching(rows)


def _unproven(match: Matcher, scorer: Scorer) -> Matcher:
    """What a row must still match, once it is known to hold one of the weighted terms."""

    def is_proven(matcher: Matcher) -> bool:
        options = matcher.children if isinstance(matcher, SomeMatcher) else [matcher]
        return scorer.weights.keys() <= {m.postings for m in options if isinstance(m, TermMatcher)}

    required = match.children if isinstance(match, AllMatcher) else [match]
    return AllMatcher(scorer.segment, [child for child in required if not is_proven(child)])


def _last_score(query: Plan, scorer: Scorer, rows: Rows) -> float | None:
    """The score of the page's last hit if only these rows matched. None if they are too few."""
    wanted = query.offset + query.limit
    if len(rows) < wanted:
        return None
    scores = scorer.scores(rows)
    if query.fold:
        order = scores.argsort()
        families = scorer.segment.eldest.take(rows.take(order)).tolist()
        best = list(dict(zip(families, scores.take(order).tolist(), strict=True)).values())
    else:
        best = scores.tolist()
    return float(sorted(best)[-wanted]) if len(best) >= wanted else None
