"""Merges the parts' terms and postings, a range of hashes at a time.

Every part has its terms in the order of their hashes, so a range is one slice of each. It is small
enough to stay in the cache, and ranges do not depend on each other, so threads share them.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from indexer.ahead import results_in_order
from indexer.arrays import Array, run_heads, spread, starts_of
from indexer.whoosh_engine.parts import Part
from indexer.whoosh_engine.runs import packed_runs

_POSTINGS_PER_RANGE = 1 << 19
_RANGES_AHEAD = 4


class MergedRange(NamedTuple):
    # By term.
    hashes: Array
    frequencies: Array
    text_starts: Array  # in the parts' texts, laid end to end
    text_lengths: Array
    run_starts: Array
    # By run.
    runs: Array
    masks: Array
    impact_starts: Array
    impacts: Array
    # For each part, the places of its terms among these. It means nothing for one with no postings.
    places: list[Array]


def merged_ranges(parts: Sequence[Part], threads: Executor) -> Iterator[MergedRange]:
    count = sum(len(part.rows) for part in parts) // _POSTINGS_PER_RANGE + 1
    limits = np.array([2**64 * at // count for at in range(count)], np.uint64)
    # By part, and then by range: where its terms start, and its postings.
    terms = np.array([np.append(p.hashes.searchsorted(limits), len(p.hashes)) for p in parts])
    postings = np.array([starts_of(p.counts)[own] for p, own in zip(parts, terms, strict=True)])
    submitting = (
        threads.submit(_merge, parts, terms[:, at : at + 2], postings[:, at : at + 2])
        for at in range(count)
    )
    return results_in_order(submitting, _RANGES_AHEAD)


def _merge(parts: Sequence[Part], terms: Array, postings: Array) -> MergedRange:
    def gathered(name: str, spans: Array, kind: type | None = None) -> Array:
        own = zip(parts, spans.tolist(), strict=True)
        return np.concatenate([getattr(part, name)[a:b] for part, (a, b) in own], dtype=kind)

    def offsets(name: str, spans: Array, kind: type) -> Array:
        """For each item in the spans, how many of `name` the parts before its own have."""
        before = starts_of(np.array([len(getattr(part, name)) for part in parts]))[:-1]
        return before.astype(kind).repeat(spans[:, 1] - spans[:, 0])

    hashes, counts = gathered("hashes", terms), gathered("counts", terms)
    order = hashes.argsort(kind="stable")  # so that each term's rows rise
    order = order[counts.take(order) > 0]
    is_head, sizes = run_heads(hashes.take(order)), counts.take(order)
    firsts, places = order[is_head], np.zeros(len(hashes), np.int32)
    places[order] = is_head.cumsum() - 1

    sources = spread(starts_of(counts).take(order), sizes)
    rows = (gathered("rows", postings, np.int32) + offsets("ids", postings, np.int32)).take(sources)
    impacts = gathered("impacts", postings).take(sources)
    starts = starts_of(sizes)[:-1][is_head]
    runs, masks, heads = packed_runs(rows, starts)
    text_starts = gathered("text_starts", terms) + offsets("text", terms, np.int64)
    return MergedRange(
        hashes=hashes.take(firsts),
        frequencies=np.diff(starts, append=len(rows)).astype(np.int32),
        text_starts=text_starts.take(firsts),
        text_lengths=gathered("text_lengths", terms).take(firsts),
        run_starts=heads.searchsorted(starts),
        runs=runs | np.maximum.reduceat(impacts, heads),
        masks=masks,
        impact_starts=heads,
        impacts=impacts,
        places=np.split(places, (terms[:, 1] - terms[:, 0]).cumsum()[:-1]),
    )
