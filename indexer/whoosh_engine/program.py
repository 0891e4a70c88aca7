"""A plan's nodes, flattened into the arrays that the kernels run."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np

from indexer import plan
from indexer.arrays import Array
from indexer.whoosh_engine.dictionary import hash_term
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.segment import Segment

_Filter = plan.Range | plan.Label | plan.Ids
_GROUPS = {plan.All: k.ALL, plan.Some: k.SOME, plan.Best: k.BEST}
_NO_FILTERS = np.empty(0, np.int64)
_MATCHES_NOTHING = [0, 0]


class Program:
    """Each node comes after its children. The boosts come first, and last an ALL of the rest."""

    def __init__(
        self, match: plan.Node, choices: Sequence[plan.Node], boosts: Sequence[plan.Node] = ()
    ) -> None:
        self._kinds: list[int] = []
        self._arguments: list[int] = []
        self._weights: list[float] = []
        self._filters: list[tuple[_Filter, bool]] = []
        self._add((*boosts, match), scored=True)
        if choices:
            self._add(choices, scored=False)
        self._end(k.ALL, 1 + len(choices))
        self.arrays = (
            np.frombuffer(bytes(self._kinds), np.uint8),
            np.array(self._arguments, np.uint64),
            np.array(self._weights, np.float64),
        )

    def _end(self, kind: int, argument: int, weight: float = 0.0) -> None:
        self._kinds.append(kind)
        self._arguments.append(argument)
        self._weights.append(weight)

    def _add(self, nodes: Iterable[plan.Node], scored: bool) -> None:
        # By exact type, because `isinstance` is slow to say no to a struct.
        for node in nodes:
            if type(node) is plan.Term:
                self._kinds.append(k.TERM)
                self._arguments.append(hash_term(node.text))
                self._weights.append(node.weight if scored else 0.0)
            elif type(node) is plan.All or type(node) is plan.Some or type(node) is plan.Best:
                self._add(node.children, scored)
                if len(node.children) != 1:
                    self._end(_GROUPS[type(node)], len(node.children))
            elif type(node) is plan.Not:
                self._add((node.child,), scored=False)
                self._end(k.NOT, 1)
            elif type(node) is plan.Fixed:
                self._add((node.child,), scored=False)
                self._end(k.FIXED, 1, node.score if scored else 0.0)
            elif isinstance(node, plan.Phrase):
                self._add(map(plan.Term, node.terms), scored=False)
                self._end(k.PHRASE if node.terms else k.SOME, len(node.terms))
            elif isinstance(node, plan.Near):
                self._add((plan.Phrase(node.left), plan.Phrase(node.right)), scored=False)
                self._end(k.NEAR, 2, min(node.gap, 2**31))
            elif isinstance(node, _Filter):
                self._end(k.IDS if isinstance(node, plan.Ids) else k.COLUMN, len(self._filters))
                self._filters.append((node, scored))

    def filters(self, segment: Segment) -> Array:
        """Where each filter starts, and then the filters. Each opens with a size and a ceiling."""
        if not self._filters:
            return _NO_FILTERS
        starts, body = [], list[int]()
        for node, scored in self._filters:
            starts.append(len(self._filters) + len(body))
            if isinstance(node, plan.Ids):
                body += _ids(node, scored, segment)
            else:
                body += _column(node, segment)
        return np.array(starts + body, np.int64)


def _ids(node: plan.Ids, scored: bool, segment: Segment) -> list[int]:
    """Then the rising rows, and their scores."""
    rows, found = segment.rows_of(np.array(node.ids, np.int64))
    rows, firsts = np.unique(rows, return_index=True)
    scores = (np.array(node.scores)[found][firsts] * (k.SCORE_UNIT * scored)).round().astype(int)
    return [len(rows), int(scores.max(initial=0)), *rows.tolist(), *scores.tolist()]


def _column(node: plan.Range | plan.Label, segment: Segment) -> list[int]:
    """Then where the layers and the listed codes lie, and how many spans of codes match, and each.

    A column with layers claims every row, as no list of its matches is at hand.
    """
    column = segment.column(("number" if isinstance(node, plan.Range) else "label", node.column))
    if column is None:
        return _MATCHES_NOTHING
    spans: list[int] = []
    if isinstance(node, plan.Range):
        low = int(column.values.searchsorted(float(node.low))) + 1
        high = int(column.values.searchsorted(float(node.high), "right"))
        if low <= high and node.low <= node.high:
            spans = [low, high]
    else:
        for value in node.values:
            at = bisect_left(column.labels, value)
            if column.labels[at : at + 1] == [value]:
                spans += [at + 1, at + 1]
    if not spans:
        return _MATCHES_NOTHING
    layout = column.layout
    size = segment.size if len(column.layers) else layout.filled
    return [size, 0, *layout.layers, *layout.listed, len(spans) // 2, *spans]
