"""Lays out one segment from any number of parts. Adding, merging and rebuilding all end here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from catalog.errors import Unavailable
from indexer.arrays import Array, joined, run_heads, starts_of
from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.columns import ColumnKey, Entries, column_arrays, packed
from indexer.whoosh_engine.dictionary import text_arrays
from indexer.whoosh_engine.kernels.layout import RUNS_PER_IMPACT_START
from indexer.whoosh_engine.parts import Part
from indexer.whoosh_engine.posting_lists import merged_ranges
from indexer.whoosh_engine.runs import masks_of

Arrays = Iterator[tuple[str, Array]]

MOST_POSTINGS = 2**32 - 1
_THREADS = 2  # NumPy lets go of the interpreter's lock for most of the work


def segment_arrays(parts: Sequence[Part]) -> Arrays:
    """All that `Segment` reads. The parts hold at least one row between them."""
    if sum(len(part.rows) for part in parts) > MOST_POSTINGS:
        raise Unavailable(
            f"The catalogue is too large for this index, which holds {MOST_POSTINGS:,} postings."
            " Use OpenSearch."
        )
    firsts = starts_of(np.array([len(part.ids) for part in parts])).tolist()
    size = firsts.pop()
    columns: dict[ColumnKey, list[tuple[int, Entries]]] = defaultdict(list)
    for first, part in zip(firsts, parts, strict=True):
        for key, entries in part.columns.items():
            columns[key].append((first, entries))
    with ThreadPoolExecutor(_THREADS) as threads:
        coded = threads.submit(lambda: list(column_arrays(columns, size)))
        yield from _row_arrays(parts)
        yield from _term_arrays(parts, threads)
        yield from coded.result()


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


def _term_arrays(parts: Sequence[Part], threads: Executor) -> Arrays:
    """The masks are the largest, so they are written as they come, and the rest is held."""
    held: defaultdict[str, list[Array]] = defaultdict(list)
    ordinals: list[list[Array]] = [[] for _ in parts]
    terms = runs = postings = 0
    for merged in merged_ranges(parts, threads):
        yield "masks", merged.masks
        for name in ("hashes", "frequencies", "text_starts", "text_lengths", "runs", "impacts"):
            held[name].append(getattr(merged, name))
        held["run_starts"].append((merged.run_starts + runs).astype(np.uint32))
        sampled = merged.impact_starts[-runs % RUNS_PER_IMPACT_START :: RUNS_PER_IMPACT_START]
        held["impact_starts"].append((sampled + postings).astype(np.uint32))
        for own, places in zip(ordinals, merged.places, strict=True):
            own.append(places + terms)
        terms, runs = terms + len(merged.hashes), runs + len(merged.runs)
        postings += len(merged.impacts)
    held["run_starts"].append(np.array([runs], np.uint32))
    parts[0].release()
    spans = joined(held.pop("text_starts")), joined(held.pop("text_lengths"))
    texts = threads.submit(lambda: list(text_arrays([part.text for part in parts], *spans)))
    while held:
        name, pieces = held.popitem()
        yield from ((name, piece) for piece in pieces)
    yield "sequence_starts", starts_of(joined([part.sequence_lengths for part in parts]))
    for part, own in zip(parts, ordinals, strict=True):
        yield "sequence", np.concatenate([*own, np.array([FIELD_GAP], np.int32)])[part.sequence]
    yield from texts.result()
