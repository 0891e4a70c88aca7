"""A plan's nodes, bound to one segment. Binding drops what cannot match there."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from indexer import plan
from indexer.batch import IMPACT_SCALE
from indexer.whoosh_engine import positions
from indexer.whoosh_engine.arrays import Mask, Rows, Scores, distinct, find, rows_where
from indexer.whoosh_engine.columns import Column
from indexer.whoosh_engine.segment import Postings, Segment

Terms = Mapping[str, Postings | None]

# Adding and then subtracting this rounds to a multiple of 2**-30. Sums of such scores are exact,
# so equal products tie exactly, whichever way each was reached, and pages never overlap.
_ROUNDER = 1.5 * 2**22
_ROWS_PER_SORTED_POSTING = 24  # a union of more postings than this allows marks rows instead
_by_size = attrgetter("size")


def exact(score: float) -> float:
    return score + _ROUNDER - _ROUNDER


def per_impact(weight: float) -> float:
    return weight / IMPACT_SCALE + _ROUNDER - _ROUNDER


class Matcher:
    """Every `rows` argument holds at least one row."""

    __slots__ = ()
    size: int  # at least as many rows as match
    ceiling: float = 0.0  # no score is higher
    scored: bool = False

    def rows(self) -> Rows:
        """All that match, deleted or not."""
        raise NotImplementedError

    def holds(self, rows: Rows) -> Mask:
        raise NotImplementedError

    def narrow(self, rows: Rows) -> Rows:
        """Those that match."""
        return rows.compress(self.holds(rows))

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        """Which match, and their scores, with 0 for the others."""
        return self.holds(rows), np.zeros(len(rows))


class TermMatcher(Matcher):
    __slots__ = ("ceiling", "postings", "scored", "segment", "size", "weight")

    def __init__(self, segment: Segment, postings: Postings, weight: float = 0.0) -> None:
        self.segment, self.postings, self.size = segment, postings, postings.count
        self.weight = weight = per_impact(weight)
        self.ceiling = weight * postings.peak if weight > 0 else 0.0
        self.scored = weight != 0

    def rows(self) -> Rows:
        return self.postings.rows

    def holds(self, rows: Rows) -> Mask:
        return self.segment.impacts(self.postings, rows) > 0

    def narrow(self, rows: Rows) -> Rows:
        return self.segment.holding(self.postings, rows)

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        impacts = self.segment.impacts(self.postings, rows)
        return impacts > 0, impacts * self.weight


class AllMatcher(Matcher):
    def __init__(self, segment: Segment, children: list[Matcher]) -> None:
        self.children = sorted(children, key=_by_size)
        self.size = self.children[0].size if children else segment.size
        self.ceiling = sum([child.ceiling for child in children])
        self.scored = any([child.scored for child in children])  # noqa: C419 - a list is quicker

    def rows(self) -> Rows:
        if not self.children:
            return np.arange(self.size, dtype=np.int32)
        return _narrow(self.children[1:], self.children[0].rows())

    def narrow(self, rows: Rows) -> Rows:
        return _narrow(self.children, rows)

    def holds(self, rows: Rows) -> Mask:
        mask = np.zeros(len(rows), np.bool_)
        mask[rows.searchsorted(self.narrow(rows))] = True
        return mask

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        if not self.scored:
            return super().evaluate(rows)
        mask, scores = self.children[0].evaluate(rows)
        for child in self.children[1:]:
            if not np.count_nonzero(mask):
                break
            child_mask, child_scores = child.evaluate(rows)
            mask &= child_mask
            scores += child_scores
        return mask, scores * mask


def _narrow(matchers: Sequence[Matcher], rows: Rows) -> Rows:
    for matcher in matchers:
        if not len(rows):
            break
        rows = matcher.narrow(rows)
    return rows


class _Union(Matcher):
    def __init__(self, segment: Segment, children: list[Matcher], ceiling: float) -> None:
        self.segment, self.children, self.ceiling = segment, children, ceiling
        self.size = sum([child.size for child in children])
        self.scored = any([child.scored for child in children])  # noqa: C419 - a list is quicker

    def rows(self) -> Rows:
        pieces = [child.rows() for child in self.children]
        if sum(map(len, pieces)) * _ROWS_PER_SORTED_POSTING < self.segment.size:
            return distinct(np.concatenate(pieces))
        mask = np.zeros(self.segment.size, np.bool_)
        for piece in pieces:
            mask[piece] = True
        return rows_where(mask)

    def holds(self, rows: Rows) -> Mask:
        mask = self.children[0].holds(rows)
        for child in self.children[1:]:
            mask |= child.holds(rows)
        return mask


class SomeMatcher(_Union):
    def __init__(self, segment: Segment, children: list[Matcher]) -> None:
        super().__init__(segment, children, sum([child.ceiling for child in children]))

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        mask, scores = self.children[0].evaluate(rows)
        for child in self.children[1:]:
            child_mask, child_scores = child.evaluate(rows)
            mask |= child_mask
            scores += child_scores
        return mask, scores


class BestMatcher(_Union):
    def __init__(self, segment: Segment, children: list[Matcher]) -> None:
        super().__init__(segment, children, max([child.ceiling for child in children]))

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        mask, scores = self.children[0].evaluate(rows)
        for child in self.children[1:]:
            child_mask, child_scores = child.evaluate(rows)
            np.copyto(scores, child_scores, where=child_mask & ((child_scores > scores) | ~mask))
            mask |= child_mask
        return mask, scores


class NotMatcher(Matcher):
    def __init__(self, segment: Segment, child: Matcher) -> None:
        self.child, self.size = child, segment.size

    def rows(self) -> Rows:
        mask = np.ones(self.size, np.bool_)
        mask[self.child.rows()] = False
        return rows_where(mask)

    def holds(self, rows: Rows) -> Mask:
        return ~self.child.holds(rows)


class FixedMatcher(Matcher):
    def __init__(self, child: Matcher, score: float) -> None:
        self.child, self.size, self.score = child, child.size, exact(score)
        self.ceiling, self.scored = max(self.score, 0.0), score != 0

    def rows(self) -> Rows:
        return self.child.rows()

    def holds(self, rows: Rows) -> Mask:
        return self.child.holds(rows)

    def narrow(self, rows: Rows) -> Rows:
        return self.child.narrow(rows)

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        mask = self.child.holds(rows)
        return mask, mask * self.score


class ColumnMatcher(Matcher):
    def __init__(self, column: Column, spans: list[tuple[int, int]]) -> None:
        self.column, self.spans, self.size = column, spans, column.filled

    def rows(self) -> Rows:
        return self.column.rows_holding(self.spans)

    def holds(self, rows: Rows) -> Mask:
        return self.column.holds(rows, self.spans)


class IdsMatcher(Matcher):
    def __init__(self, rows: Rows, scores: Scores) -> None:
        self._rows, self._scores, self.size = rows, scores, len(rows)
        self.ceiling, self.scored = max(float(scores.max()), 0.0), True

    def rows(self) -> Rows:
        return self._rows

    def holds(self, rows: Rows) -> Mask:
        return find(self._rows, rows)[1]

    def evaluate(self, rows: Rows) -> tuple[Mask, Scores]:
        places, found = find(self._rows, rows)
        return found, self._scores.take(places, mode="clip") * found


class PositionMatcher(Matcher):
    """Rows that hold all the terms, and whose text then passes a test."""

    def __init__(self, segment: Segment, terms: list[Postings], test: positions.Test) -> None:
        self.segment, self.test = segment, test
        self.terms = AllMatcher(segment, [TermMatcher(segment, term) for term in terms])
        self.size = self.terms.size

    def rows(self) -> Rows:
        return positions.passing(self.segment, self.terms.rows(), self.test)

    def narrow(self, rows: Rows) -> Rows:
        return positions.passing(self.segment, self.terms.narrow(rows), self.test)

    def holds(self, rows: Rows) -> Mask:
        mask = np.zeros(len(rows), np.bool_)
        mask[rows.searchsorted(self.narrow(rows))] = True
        return mask


def terms_in(nodes: Sequence[plan.Node]) -> Iterator[str]:
    stack = list(nodes)
    for node in stack:
        if isinstance(node, plan.Term):
            yield node.text
        elif isinstance(node, (plan.All, plan.Some, plan.Best)):
            stack += node.children
        elif isinstance(node, (plan.Not, plan.Fixed)):
            stack.append(node.child)
        elif isinstance(node, plan.Phrase):
            yield from node.terms
        elif isinstance(node, plan.Near):
            yield from node.left + node.right


def bind(node: plan.Node, segment: Segment, terms: Terms) -> Matcher | None:
    """None if nothing in the segment can match."""
    if isinstance(node, plan.Term):
        postings = terms[node.text]
        return None if postings is None else TermMatcher(segment, postings, node.weight)
    children: list[Matcher] = []
    if isinstance(node, plan.All):
        for child in node.children:
            if (bound := bind(child, segment, terms)) is None:
                return None
            children += bound.children if isinstance(bound, AllMatcher) else (bound,)
        return children[0] if len(children) == 1 else AllMatcher(segment, children)
    if isinstance(node, (plan.Some, plan.Best)):
        children = [bound for child in node.children if (bound := bind(child, segment, terms))]
        if len(children) < 2:
            return children[0] if children else None
        return (SomeMatcher if isinstance(node, plan.Some) else BestMatcher)(segment, children)
    if isinstance(node, plan.Not):
        bound = bind(node.child, segment, terms)
        return NotMatcher(segment, bound) if bound else AllMatcher(segment, [])
    if isinstance(node, plan.Fixed):
        bound = bind(node.child, segment, terms)
        return FixedMatcher(bound, node.score) if bound else None
    if isinstance(node, plan.Range):
        return _bind_range(node, segment)
    if isinstance(node, plan.Label):
        return _bind_label(node, segment)
    if isinstance(node, plan.Ids):
        return _bind_ids(node, segment)
    return _bind_positions(node, segment, terms)


def _bind_range(node: plan.Range, segment: Segment) -> Matcher | None:
    column = segment.column(("number", node.column))
    if column is None or not node.low <= node.high:
        return None
    low = int(column.values.searchsorted(float(node.low))) + 1
    high = int(column.values.searchsorted(float(node.high), "right"))
    return ColumnMatcher(column, [(low, high)]) if low <= high else None


def _bind_label(node: plan.Label, segment: Segment) -> Matcher | None:
    if (column := segment.column(("label", node.column))) is None:
        return None
    labels = column.labels
    places = [(bisect_left(labels, value), value) for value in node.values]
    spans = [(at + 1, at + 1) for at, value in places if labels[at : at + 1] == [value]]
    return ColumnMatcher(column, spans) if spans else None


def _bind_ids(node: plan.Ids, segment: Segment) -> Matcher | None:
    rows, found = segment.rows_of(np.array(node.ids, np.int64))
    rows, firsts = np.unique(rows, return_index=True)
    scores = np.array([exact(score) for score in node.scores])[found][firsts]
    return IdsMatcher(rows, scores) if len(rows) else None


def _bind_positions(
    node: plan.Phrase | plan.Near, segment: Segment, terms: Terms
) -> Matcher | None:
    runs = [node.terms] if isinstance(node, plan.Phrase) else [node.left, node.right]
    texts = [text for run in runs for text in run]
    found = [postings for text in texts if (postings := terms[text])]
    if len(found) < len(texts) or not all(runs):
        return None
    ordinals = [postings.ordinal for postings in found]
    if isinstance(node, plan.Phrase):
        return PositionMatcher(segment, found, lambda text: positions.run_starts(text, ordinals))
    left, right = ordinals[: len(node.left)], ordinals[len(node.left) :]
    return PositionMatcher(segment, found, lambda text: positions.near(text, left, right, node.gap))
