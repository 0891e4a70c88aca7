"""Counts families and labels. A "match" here is a place in the matches of all segments, joined."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels.binding import advance
from indexer.whoosh_engine.kernels.layout import Integer, kernel


@kernel
def link_families(codes: Array, all_rows: int) -> tuple[Array, Array, Array, int]:
    """Chains the matches of each family, given each match's family code.

    Returns, by match, the one before it in its family or -1, and its family's size if it is the
    last or else 0; by family code, its last match; and how many families there are.
    """
    previous, sizes = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    # Never cleared: a cell counts only if the match that it names has that family.
    last, families = np.empty(all_rows, np.int32), 0
    for at in range(len(codes)):
        before = last[codes[at]]
        if 0 <= before < at and codes[before] == codes[at]:
            previous[at], sizes[at], sizes[before] = before, sizes[before] + 1, 0
        else:
            previous[at], sizes[at] = -1, 1
            families += 1
        last[codes[at]] = at
    return previous, sizes, last, families


@kernel
def gather_codes(
    layers: Array, listed_rows: Array, listed_codes: Array, recode: Array, rows: Array, before: int
) -> tuple[Array, Array]:
    """The rows' codes in a column, and where each row's end, after `before` other codes.

    `recode` translates the codes, unless it is empty.
    """
    codes = np.empty(len(layers) * len(rows) + len(listed_rows), np.int32)
    ends, count = np.empty(len(rows), np.int32), 0
    at: Integer = np.int64(0)
    layered = np.empty((len(layers), len(rows)), np.int32)
    for layer in range(len(layers)):  # in a loop of their own, the cache misses overlap
        source, target = layers[layer], layered[layer]
        for i in range(len(rows)):
            target[i] = source[np.uint32(rows[i])]
    for i in range(len(rows)):
        for layer in range(len(layers)):
            codes[np.uint32(count)] = code = layered[layer, i]
            count += code > 0
        if at < len(listed_rows) and listed_rows[at] < rows[i]:
            at = advance(listed_rows, at, len(listed_rows), np.int64(rows[i]))
        while at < len(listed_rows) and listed_rows[at] == rows[i]:
            codes[count] = listed_codes[at]
            count, at = count + 1, at + 1
        ends[i] = before + count
    for i in range(count if len(recode) else 0):
        codes[i] = recode[codes[i]]
    return codes[:count], ends


@kernel
def _blank_repeats(codes: Array, ends: Array, previous: Array, sizes: Array, labels: int) -> None:
    """Leaves each code once in each family, and makes its repeats 0."""
    seen_in = np.zeros(labels + 1, np.int32)  # by code: a family's last match, which is never 0
    for last in range(len(ends)):
        at = last if sizes[last] > 1 else -1
        while at >= 0:
            for i in range(ends[at - 1] if at else 0, ends[at]):
                code = np.uint32(codes[i])
                codes[i] = 0 if seen_in[code] == last else code
                seen_in[code] = last
            at = previous[at]


@kernel
def count_codes(codes: Array, ends: Array, previous: Array, sizes: Array, labels: int) -> Array:
    """For each code that occurs, `-count << 32 | code`, which sorts the commonest first.

    A code counts once for each family, or for each match if `previous` is empty. Alters `codes`.
    """
    counts, keys, found = np.zeros(labels + 1, np.int32), np.empty(labels + 1, np.int64), 0
    if len(previous):
        _blank_repeats(codes, ends, previous, sizes, labels)
    counts[0] = 1  # so that the blank is never listed
    for i in range(len(codes)):
        code = np.uint32(codes[i])
        if counts[code] == 0:
            keys[found] = code
            found += 1
        counts[code] += 1
    for i in range(found):
        keys[i] -= np.int64(counts[keys[i]]) << 32
    return keys[:found]
