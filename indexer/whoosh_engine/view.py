"""The segments of one generation, as searches see them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from indexer.arrays import joined, run_heads
from indexer.plan import Matches, Plan
from indexer.term_list import decode_term, encode_terms
from indexer.whoosh_engine.columns import Kind
from indexer.whoosh_engine.leaf import Leaf

if TYPE_CHECKING:
    from indexer.whoosh_engine.runner import Runner


class ArrayView:
    def __init__(self, leaves: Sequence[Leaf], version: str) -> None:
        self.leaves = leaves
        self.version = version
        self.size = sum(leaf.size for leaf in leaves)

    @cached_property
    def _runner(self) -> "Runner":
        # The kernels are slow to load, and of no use to a process that only writes.
        from indexer.whoosh_engine.runner import Runner

        return Runner(self.leaves)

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

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        return self._runner.frequencies(terms)

    def complete(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        if not self.leaves or limit <= 0:
            return []
        [start] = encode_terms([prefix])
        dictionaries = [leaf.segment.dictionary for leaf in self.leaves]
        spans = [(terms, terms.starting_with(start)) for terms in dictionaries]
        ordinals = [(terms, terms.ordinals.take(own)) for terms, own in spans]
        counts = joined([terms.frequencies.take(own) for terms, own in ordinals])
        if len(spans) > 1 and len(counts):
            # Each term's total goes to one of its entries, and the others become zero.
            hashes = joined([terms.hashes.take(own) for terms, own in ordinals])
            order = hashes.argsort()
            heads = run_heads(hashes.take(order)).nonzero()[0]
            totals = np.add.reduceat(counts.take(order), heads)
            counts[:] = 0
            counts[order.take(heads)] = totals
        least = max(np.partition(counts, -limit)[-limit], 1) if len(counts) > limit else 1
        places = (counts >= least).nonzero()[0]
        if len(places) > limit:
            keys = joined([terms.keys.take(own) for terms, own in spans]).take(places)
            places = np.sort(places[np.lexsort((keys, -counts.take(places)))[:limit]])
        texts: list[bytes] = []
        first = 0
        for terms, own in spans:
            chosen = places[(places >= first) & (places < first + len(own))]
            texts += terms.terms(own.take(chosen - first))
            first += len(own)
        ranked = sorted(zip((-counts.take(places)).tolist(), texts, strict=True))
        return [(decode_term(text), -cost) for cost, text in ranked]

    def run(self, plan: Plan) -> Matches:
        return self._runner.run(plan)
