"""Lays out one segment from any number of parts. Adding, merging and rebuilding all end here.

Postings are never sorted: each term's count says where its list starts, and each part's postings
are copied straight to their places.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from indexer.arrays import Array, distinct, joined, run_heads, spread, starts_of
from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.columns import ColumnKey, Entries, column_arrays, packed
from indexer.whoosh_engine.dictionary import text_arrays
from indexer.whoosh_engine.kernels.layout import RUNS_PER_IMPACT_START
from indexer.whoosh_engine.parts import Part
from indexer.whoosh_engine.runs import masks_of, packed_runs

Arrays = Iterator[tuple[str, Array]]

_STEP = 1 << 20  # items copied at once, which bounds the temporary arrays


def segment_arrays(parts: Sequence[Part]) -> Arrays:
    """All that `Segment` reads. The parts hold at least one row between them."""
    firsts = starts_of(np.array([len(part.ids) for part in parts])).tolist()
    size = firsts.pop()
    yield from _row_arrays(parts)
    columns: dict[ColumnKey, list[tuple[int, Entries]]] = defaultdict(list)
    for first, part in zip(firsts, parts, strict=True):
        for key, entries in part.columns.items():
            columns[key].append((first, entries))

    # NumPy lets go of the interpreter's lock, so a thread puts a second core to work.
    with ThreadPoolExecutor(1) as beside:
        coded = beside.submit(lambda: list(column_arrays(columns, size)))
        hashes = distinct(np.concatenate([part.hashes[part.counts > 0] for part in parts]))
        yield "hashes", hashes
        ordinals = [_ordinals(part, hashes) for part in parts]
        texts = beside.submit(lambda: list(_text_arrays(parts, ordinals, len(hashes))))
        yield from _posting_arrays(parts, ordinals, len(hashes), firsts)
        yield from coded.result() + texts.result()
    yield "sequence_starts", starts_of(joined([part.sequence_lengths for part in parts]))
    for part, new in zip(parts, ordinals, strict=True):
        yield "sequence", np.append(new, np.int32(FIELD_GAP))[part.sequence]
        part.release()


def _row_arrays(parts: Sequence[Part]) -> Arrays:
    ids = joined([part.ids for part in parts])
    order = ids.argsort(kind="stable")
    yield "ids", ids
    yield "rising_ids", ids[order]
    yield "rows_by_id", order.astype(np.int32)

    families = joined([part.families for part in parts])
    order = families.argsort(kind="stable")
    rising = families[order]
    heads = run_heads(rising)
    eldest = np.empty(len(ids), np.int32)
    eldest[order] = order[heads][heads.cumsum() - 1]
    yield "families", families
    yield "rising_families", rising
    yield "rows_by_family", order.astype(np.int32)
    yield "eldest", eldest
    yield "kin", masks_of(np.bincount(eldest).take(eldest) > 1)  # rows that share their family

    names = sorted({name for part in parts for name in part.signals})
    yield "signal_names", packed(names)
    yield "signals", np.empty(0, np.float32)  # [signal, row]
    for name in names:
        for part in parts:
            yield "signals", part.signals.get(name, np.zeros(len(part.ids)))


def _ordinals(part: Part, hashes: Array) -> Array:
    """The new ordinal of each of the part's terms. It means nothing for one without postings."""
    order = part.hashes.argsort()  # searching in order stays in the cache
    ordinals = np.empty(len(order), np.int32)
    ordinals[order] = hashes.searchsorted(part.hashes[order])
    return ordinals


def _steps(lengths: Array) -> Iterator[slice]:
    """Slices of runs with about `_STEP` items in each."""
    starts = starts_of(lengths)
    cuts = starts.searchsorted(np.arange(_STEP, starts[-1], _STEP)).tolist()
    return (slice(*ends) for ends in pairwise([0, *cuts, len(lengths)]))


def _text_arrays(parts: Sequence[Part], ordinals: Sequence[Array], count: int) -> Arrays:
    starts, lengths = np.zeros(count, np.uint32), np.zeros(count, np.int32)
    missing = np.ones(count + 1, np.bool_)
    pieces: list[Array] = []
    end = 0
    for part, new in zip(parts, ordinals, strict=True):
        terms = (missing[new] & (part.counts > 0)).nonzero()[0]
        places, sizes = new[terms], part.text_lengths[terms]
        offsets = starts_of(sizes) + end
        missing[places], starts[places], lengths[places] = False, offsets[:-1], sizes
        end = offsets[-1]
        sources = part.text_starts[terms]
        pieces += [part.text[spread(sources[step], sizes[step])] for step in _steps(sizes)]
    return text_arrays(pieces, starts, lengths)


def _posting_arrays(
    parts: Sequence[Part], ordinals: Sequence[Array], count: int, firsts: Sequence[int]
) -> Arrays:
    counts = np.zeros(count + 1, np.int32)
    for part, new in zip(parts, ordinals, strict=True):
        np.add.at(counts, new, part.counts.astype(np.int32, copy=False))
    counts = counts[:-1]
    starts = starts_of(counts)
    rows, impacts = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8)
    free = starts.copy()  # by ordinal: where its next posting goes
    for part, new, first in zip(parts, ordinals, firsts, strict=True):
        used = part.counts > 0
        terms, lengths = new[used], part.counts[used]
        targets = free[terms]
        free[terms] = targets + lengths
        at = 0
        for step in _steps(lengths):
            places = spread(targets[step], lengths[step])
            source = slice(at, at := at + len(places))
            rows[places] = part.rows[source] + first
            impacts[places] = part.impacts[source]
        part.release()
    yield "frequencies", counts
    yield "impacts", impacts
    yield from _run_arrays(starts, rows, impacts)


def _run_arrays(starts: Array, rows: Array, impacts: Array) -> Arrays:
    """The postings as runs. A run's peak, its highest impact, lets searches skip its block."""
    run_starts = np.zeros(len(starts), np.uint32)
    runs: list[Array] = [run_starts[:0]]
    impact_starts = runs.copy()
    yield "masks", np.empty(0, np.int64)
    for step in _steps(np.diff(starts)):
        span = slice(starts[step.start], starts[step.stop])
        firsts, before = starts[step] - span.start, int(run_starts[step.start])
        own, masks, heads = packed_runs(rows[span], firsts)
        yield "masks", masks
        runs.append(own | np.maximum.reduceat(impacts[span], heads))
        sampled = heads[-before % RUNS_PER_IMPACT_START :: RUNS_PER_IMPACT_START]
        impact_starts.append((sampled + span.start).astype(np.uint32))
        run_starts[step] = before + heads.searchsorted(firsts)
        run_starts[step.stop] = before + len(heads)
    yield "run_starts", run_starts
    yield from (("runs", piece) for piece in runs)
    yield from (("impact_starts", piece) for piece in impact_starts)
