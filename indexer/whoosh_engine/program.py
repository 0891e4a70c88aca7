"""A plan's nodes, flattened into the steps that the kernels run."""

from bisect import bisect_left
from collections.abc import Iterable
from math import inf, nextafter

from indexer import plan
from indexer.term_list import hash_term
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.layout import TERM, pack_step
from indexer.whoosh_engine.tables import Table, Tables

_GROUPS = {plan.All: k.ALL, plan.Some: k.SOME, plan.Best: k.BEST}


class Program:
    """Each node comes after its children. What must match comes first, and then any boosts."""

    def __init__(self, tables: Tables, match: plan.Node, choices: list[plan.Node]) -> None:
        self._tables = tables
        self._steps: list[bytes] = []
        self._used: list[Table] = []  # or a cache could drop one while a step has its address
        self._add((match,), scored=True)
        if choices:
            self._add(choices, scored=False)
            self._end(k.ALL, 1 + len(choices))
        self.root = len(self._steps) - 1

    def steps(self) -> bytes:
        return b"".join(self._steps)

    def add_boosts(self, boosts: Iterable[plan.Node]) -> None:
        self._add(boosts, scored=True)

    def signal_steps(self, signals: Iterable[tuple[str, float]]) -> bytes:
        table_of = self._tables.signal
        return b"".join([self._reading(table_of(name), weight) for name, weight in signals])

    def sort_steps(self, sort: plan.Sort) -> bytes:
        table_of, sign = self._tables.numbers, -1 if sort.descending else 1
        return b"".join([self._reading(table_of(name), sign) for name in sort.columns])

    def _reading(
        self,
        table: Table,
        weight: float,
        kind: int = k.FILTER,
        low: float = -inf,
        past: float = inf,
    ) -> bytes:
        self._used.append(table)
        return pack_step(kind, table.address, weight, low, past)

    def _end(self, kind: int, children: int, weight: float = 0.0) -> None:
        self._steps.append(pack_step(kind, children, weight, 0.0, 0.0))

    def _add(self, nodes: Iterable[plan.Node], scored: bool) -> None:
        steps = self._steps
        # By exact type, because `isinstance` is slow to say no to a struct.
        for node in nodes:
            if type(node) is plan.Term:
                weight = node.weight if scored else 0.0
                steps.append(pack_step(TERM, hash_term(node.text), weight, 0.0, 0.0))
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
            elif type(node) is plan.Range:
                past = nextafter(node.high, inf) if node.low <= node.high else -inf
                table = self._tables.numbers(node.column)
                steps.append(self._reading(table, 0.0, k.FILTER, node.low, past))
            elif type(node) is plan.Label:
                self._add_labels(node)
            elif type(node) is plan.Ids:
                steps.append(self._reading(self._tables.ids(node), float(scored), k.IDS))
            elif type(node) is plan.Phrase:
                self._add(map(plan.Term, node.terms), scored=False)
                self._end(k.PHRASE if node.terms else k.SOME, len(node.terms))
            elif type(node) is plan.Near:
                self._add((plan.Phrase(node.left), plan.Phrase(node.right)), scored=False)
                steps.append(pack_step(k.NEAR, 2, min(node.gap, 2**31), node.left_opens, 0.0))

    def _add_labels(self, node: plan.Label) -> None:
        table, labels = self._tables.labels(node.column)
        places = [bisect_left(labels, value) for value in node.values]
        known = {
            at
            for at, value in zip(places, node.values, strict=True)
            if value in labels[at : at + 1]
        }
        self._steps += [self._reading(table, 0.0, k.FILTER, at, at + 1) for at in known]
        if len(known) != 1:
            self._end(k.SOME, len(known))
