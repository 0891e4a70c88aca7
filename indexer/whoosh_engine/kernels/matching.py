"""Finds and scores a bound program's matches, one node and one stretch of rows at a time.

A program's last node is an ALL of what must match. Subtrees before it are boosts.
Where a function takes `rows` and `out`, it writes each row's score, or NO_MATCH, into `out`.
"""

import numpy as np

from indexer.arrays import Array
from indexer.batch import FIELD_GAP
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import advance
from indexer.whoosh_engine.kernels.layout import NO_MATCH, Index, kernel

_STRETCH = 512  # rows, whose scores stay in the nearest cache
# Multiplying a single bit by this, a de Bruijn sequence, leaves its own number in the top six bits.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_PLACES = np.argsort([(_DE_BRUIJN << place) % 2**64 >> 58 for place in range(64)])


@kernel
def _marked_rows(marks: Array, most: int) -> Array:
    """The places of the set bits, of which there are at most `most`."""
    rows, count = np.empty(most, np.int32), 0
    for word in range(len(marks)):
        bits = marks[word]
        while bits:
            lowest = bits & -bits
            rows[count] = word * 64 + _BIT_PLACES[(lowest * _DE_BRUIJN >> 58) & 63]
            bits ^= lowest
            count += 1
    return rows[:count]


@kernel
def _scanned_rows(index: Index, nodes: Array, filters: Array) -> Array:
    """Where no list narrows the rows: all of them, less those that a required COLUMN rules out.

    Reading a layer straight through is many times quicker than probing it for each row.
    """
    everything, at = len(index.sequence_starts) - 1, len(nodes) - 1
    while at >= nodes[-1, k.FIRST] and nodes[at, k.KIND] != k.COLUMN:
        at = at - 1 if nodes[at, k.KIND] == k.ALL else nodes[at, k.FIRST] - 1
    rows = np.empty(everything, np.int32)
    if at < nodes[-1, k.FIRST]:
        for row in range(everything):
            rows[row] = row
        return rows
    own, passes = filters[nodes[at, k.ARGUMENT] + 2 :], np.zeros(everything, np.uint8)
    for start in range(own[0], own[1], everything):
        layer = index.layers[start:]
        for span in range(5, 5 + 2 * own[4], 2):
            low, high = np.int32(own[span]), np.int32(own[span + 1])
            for i in range(everything):
                passes[i] |= (low <= layer[i]) & (layer[i] <= high)
    for listed in index.listed_rows[own[2] : own[3]]:
        passes[listed] = 1
    count = 0
    for row in range(everything):
        rows[np.uint32(count)] = row
        count += passes[row]
    return rows[:count]


@kernel
def candidates(index: Index, nodes: Array, filters: Array) -> Array:
    """Rows that include every match: those of the rarest child of each ALL."""
    everything, root = len(index.sequence_starts) - 1, len(nodes) - 1
    most = min(nodes[root, k.SIZE], everything)
    if most == 0:
        return np.empty(0, np.int32)
    if most == everything:
        return _scanned_rows(index, nodes, filters)
    marks = np.empty(0, np.int64)
    needed = np.zeros(len(nodes), np.int64)
    needed[root] = 1
    for at in range(root, -1, -1):
        kind, size = nodes[at, k.KIND], nodes[at, k.SIZE]
        if not needed[at] or size == 0:
            continue
        if kind == k.TERM and size == most:  # then no other list adds a row
            return index.rows[nodes[at, k.START] : nodes[at, k.START] + size].copy()
        if not len(marks) and (kind == k.TERM or kind >= k.COLUMN):
            marks = np.zeros(everything // 64 + 1, np.int64)
        if kind == k.TERM:
            for row in index.rows[nodes[at, k.START] : nodes[at, k.START] + size]:
                marks[row >> 6] |= 1 << (row & 63)
        elif kind == k.IDS:
            for row in filters[nodes[at, k.ARGUMENT] + 2 :][:size]:
                marks[row >> 6] |= 1 << (row & 63)
        elif kind == k.COLUMN:
            listed = nodes[at, k.ARGUMENT] + 4
            for row in index.listed_rows[filters[listed] : filters[listed + 1]]:
                marks[row >> 6] |= 1 << (row & 63)
        child = at - 1
        while child >= nodes[at, k.FIRST]:
            if kind > k.FIXED or nodes[child, k.SIZE] == size:
                needed[child] = 1
                if kind <= k.FIXED:
                    break
            child = nodes[child, k.FIRST] - 1
    return _marked_rows(marks, most)


@kernel
def _probe(index: Index, node: Array, rows: Array, out: Array) -> None:
    """A term."""
    weight = node[k.WEIGHT]
    start, end = node[k.START], node[k.START] + node[k.SIZE]
    postings, impacts = index.rows[start:end], index.impacts[start:end]
    at, size = node[k.CURSOR], len(postings)
    for i in range(len(rows)):
        if at < size and postings[np.uint64(at)] < rows[i]:
            at = advance(postings, at + 1, size, np.int64(rows[i]))
        if at < size and postings[np.uint64(at)] == rows[i]:
            out[i] = impacts[np.uint64(at)] * weight
            at += 1
        else:
            out[i] = NO_MATCH
    node[k.CURSOR] = at


@kernel
def _filter(index: Index, node: Array, filters: Array, rows: Array, out: Array) -> None:
    """IDS or a COLUMN, as `program` lays them out."""
    own, size = filters[node[k.ARGUMENT] + 2 :], node[k.SIZE]
    for i in range(len(rows)):
        out[i] = NO_MATCH
    if size == 0:
        return
    if node[k.KIND] == k.IDS:
        at = node[k.CURSOR]
        for i in range(len(rows)):
            while at < size and own[at] < rows[i]:
                at += 1
            if at < size and own[at] == rows[i]:
                out[i] = own[size + at]
        node[k.CURSOR] = at
        return
    spans = own[5 : 5 + 2 * own[4]]
    for start in range(own[0], own[1], len(index.sequence_starts) - 1):
        layer = index.layers[start:]
        for span in range(0, len(spans), 2):
            low, high = spans[span], spans[span + 1]
            for i in range(len(rows)):
                code = layer[np.uint32(rows[i])]
                out[i] = 0 if (low <= code) & (code <= high) else out[i]
    listed, at, end = index.listed_rows, own[2] + node[k.CURSOR], own[3]
    for i in range(len(rows) if at < end else 0):
        if at < end and listed[at] < rows[i]:
            at = advance(listed, at, end, np.int64(rows[i]))
        while at < end and listed[at] == rows[i]:
            for span in range(0, len(spans), 2):
                if spans[span] <= index.listed_codes[at] <= spans[span + 1]:
                    out[i] = 0
            at += 1
    node[k.CURSOR] = at - own[2]


@kernel
def _run_ends(text: Array, at: int, nodes: Array, phrase: int) -> int:
    """Where a PHRASE's terms end if they start at `at`, or -1. A field's gap stops any overrun."""
    for term in range(nodes[phrase, k.FIRST], phrase):
        if text[at] != nodes[term, k.ARGUMENT]:
            return -1
        at += 1
    return at


@kernel
def _in_place(text: Array, nodes: Array, node: int) -> bool:
    """Whether a row's text has a PHRASE, or the two PHRASEs of a NEAR close enough."""
    if nodes[node, k.KIND] == k.PHRASE:
        for at in range(len(text)):  # noqa: SIM110 - Numba has no `any` over generators
            if _run_ends(text, at, nodes, node) >= 0:
                return True
        return False
    left, right = nodes[node - 1, k.FIRST] - 1, node - 1
    for one, other in ((left, right), (right, left)):
        for at in range(len(text)):
            end = _run_ends(text, at, nodes, one)
            for start in range(end, end + nodes[node, k.WEIGHT] + 1 if end >= 0 else end):
                if text[start] == FIELD_GAP:
                    break
                if _run_ends(text, start, nodes, other) >= 0:
                    return True
    return False


@kernel
def _evaluate(
    index: Index, nodes: Array, root: int, filters: Array, rows: Array, stack: Array
) -> None:
    """A subtree. Its scores end up in `stack[0]`."""
    depth, count = 0, len(rows)
    for at in range(nodes[root, k.FIRST], root + 1):
        kind = nodes[at, k.KIND]
        if kind == k.TERM:
            _probe(index, nodes[at], rows, stack[depth])
        elif kind >= k.COLUMN:
            _filter(index, nodes[at], filters, rows, stack[depth])
        else:
            children = nodes[at, k.ARGUMENT]
            depth -= children
            out = stack[depth]
            for i in range(0 if children else count):
                out[i] = 0 if kind == k.ALL else NO_MATCH
            for child in range(depth + 1, depth + children):
                other = stack[child]
                for i in range(count):
                    one, two = out[i], other[i]
                    if min(one, two) != NO_MATCH and kind != k.BEST:
                        out[i] = one + two
                    else:
                        out[i] = max(one, two) if kind >= k.SOME else NO_MATCH
            if kind == k.NOT:
                for i in range(count):
                    out[i] = 0 if out[i] == NO_MATCH else NO_MATCH
            elif kind == k.FIXED:
                for i in range(count):
                    out[i] = NO_MATCH if out[i] == NO_MATCH else nodes[at, k.WEIGHT]
            elif kind == k.PHRASE or kind == k.NEAR:
                starts = index.sequence_starts
                for i in range(count):
                    if out[i] != NO_MATCH:
                        text = index.sequence[starts[rows[i]] : starts[rows[i] + 1]]
                        out[i] = 0 if _in_place(text, nodes, at) else NO_MATCH
        depth += 1


@kernel
def _steps(nodes: Array) -> tuple[Array, int]:
    """The subtrees to evaluate: those that must match, rarest first, and then the boosts.

    Also how many must match. An ALL within the root needs no step, as its children have theirs.
    """
    steps, count, required = np.empty(len(nodes), np.int64), 0, 0
    boosts_end, at = nodes[-1, k.FIRST], len(nodes) - 1
    while at >= 0:
        if at >= boosts_end and nodes[at, k.KIND] == k.ALL:
            at -= 1
            continue
        if at >= boosts_end:
            place = count
            while place and nodes[steps[place - 1], k.SIZE] > nodes[at, k.SIZE]:
                steps[place] = steps[place - 1]
                place -= 1
            steps[place] = at
            required = count = count + 1
        elif nodes[at, k.SIZE]:
            steps[count] = at
            count += 1
        at = nodes[at, k.FIRST] - 1
    for place in range(1, required):  # the rarest gave the candidates, so it rules out the fewest
        steps[place - 1], steps[place] = steps[place], steps[place - 1]
    return steps[:count], required


@kernel
def _add_signals(index: Index, weights: Array, rows: Array, scores: Array) -> None:
    for signal in range(len(weights)):
        values, weight = index.signals[signal], weights[signal]
        for i in range(len(rows) if weight else 0):
            scores[i] += int(values[np.uint32(rows[i])] * weight)


@kernel
def match(
    index: Index, nodes: Array, filters: Array, signal_weights: Array, rows: Array
) -> tuple[Array, Array]:
    """Those of the rows that are live and match, and their scores."""
    steps, required = _steps(nodes)
    for at in range(len(nodes)):
        nodes[at, k.CURSOR] = 0
    found, scores, total = np.empty(len(rows), np.int32), np.empty(len(rows), np.int64), 0
    stack = np.empty((len(nodes), min(len(rows), _STRETCH)), np.int64)
    out, live = stack[0], index.live
    for start in range(0, len(rows), _STRETCH):
        kept, sums, count = found[total:], scores[total:], 0
        stretch = rows[start : start + _STRETCH]
        if len(live):
            for row in stretch:
                kept[np.uint32(count)] = row
                count += live[np.uint32(row)]
        else:
            count = len(stretch)
            for i in range(count):
                kept[i] = stretch[i]
        sums[:count] = 0
        for step in range(len(steps)):
            if count == 0:
                break
            _evaluate(index, nodes, steps[step], filters, kept[:count], stack)
            if step < required:
                before, count = count, 0
                for i in range(before):
                    place = np.uint32(count)
                    kept[place], sums[place] = kept[i], sums[i] + out[i]
                    count += out[i] != NO_MATCH
            else:
                for i in range(count):
                    sums[i] += 0 if out[i] == NO_MATCH else out[i]
        _add_signals(index, signal_weights, kept[:count], sums)
        total += count
    return found[:total], scores[:total]
