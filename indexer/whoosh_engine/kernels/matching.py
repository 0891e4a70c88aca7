"""Finds the rows that a program matches."""

import numpy as np

from indexer.arrays import Array
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.binding import bind
from indexer.whoosh_engine.kernels.columns import column_at, passing
from indexer.whoosh_engine.kernels.compiling import kernel, lean_kernel, mapped
from indexer.whoosh_engine.kernels.layout import PEAK_BITS, Integer, Record
from indexer.whoosh_engine.kernels.phrases import keep_placed
from indexer.whoosh_engine.kernels.seeking import first_from, locate

STRETCH = 128  # blocks, whose masks stay in the nearest cache
_RUNS_PER_PROBE_COST = 4  # looking a block up in a list costs about as much as reading so many


@lean_kernel
def evaluate(
    segment: Record, nodes: Array, root: Integer, blocks: Array, among: Array, work: Array
) -> None:
    """A subtree, for the rows in the masks `among`.

    Each node's masks end up in `work[node, 0]`, and the places of a term's runs in `work[node, 1]`.
    """
    all_runs, all_masks = mapped(segment.runs, np.uint32), mapped(segment.masks, np.int64)
    count = len(blocks)
    for at in range(nodes[root].first, root + 1):
        node, out, places = nodes[at], work[at, 0], work[at, 1]
        kind, start = node.kind, node.start
        if node.size == 0:
            for i in range(count):
                out[i] = 0
        elif kind == k.TERM:
            locate(all_runs[start : node.end], blocks, places)
            for i in range(count):
                places[i] = place = places[i] + start
                is_here = -int(all_runs[np.uint64(place)] >> PEAK_BITS == blocks[i])
                out[i] = all_masks[np.uint64(place & is_here)] & is_here & among[i]
        elif kind >= k.FILTER:
            passing(segment, column_at(node.argument), (start, node.end), blocks, places, out)
            for i in range(count):
                out[i] &= among[i]
        else:
            for i in range(count):
                out[i] = 0 if kind == k.SOME or kind == k.BEST else among[i]
            child = at - 1
            while child >= node.first:
                own = work[child, 0]
                for i in range(count):
                    one, two = out[i], own[i]
                    out[i] = (
                        one & two if kind <= k.FIXED else one ^ two if kind == k.NOT else one | two
                    )
                child = nodes[child].first - 1
            above = nodes[node.parent].kind if at != root else k.SOME
            if kind == k.NEAR or (kind == k.PHRASE and above != k.NEAR):  # which tests its sides
                # Text is slow to read, so not for rows that an earlier sibling rules out.
                sibling = node.first - 1
                while above == k.ALL and sibling >= nodes[node.parent].first:
                    for i in range(count):
                        out[i] &= work[sibling, 0, i]
                    sibling = nodes[sibling].first - 1
                keep_placed(segment, nodes, at, blocks, out)


@lean_kernel
def mark_candidates(segment: Record, nodes: Array, root: Integer, marks: Array) -> bool:
    """Sets, in a mask for each block, rows that include a subtree's matches. True if no others.

    They are those of the rarest child of each ALL.
    """
    all_runs, all_masks = mapped(segment.runs, np.uint32), mapped(segment.masks, np.int64)
    is_exact, at = True, root
    while at >= nodes[root].first:
        node = nodes[at]
        kind, parent = node.kind, nodes[node.parent]
        is_passed = at != root and parent.kind <= k.FIXED and at != _rarest(nodes, node.parent)
        if is_passed or node.size == 0:
            is_exact &= not is_passed
            at = node.first - 1
            continue
        if kind == k.TERM:
            for run in range(node.start, node.end):
                marks[all_runs[np.uint64(run)] >> PEAK_BITS] |= all_masks[np.uint64(run)]
        elif kind >= k.FILTER and not column_at(node.argument).layers.length:
            column = column_at(node.argument)
            runs, masks = mapped(column.runs, np.uint32), mapped(column.masks, np.int64)
            for run, code in enumerate(mapped(column.codes, np.int32)):
                if node.start <= code < node.end:
                    marks[runs[run] >> PEAK_BITS] |= masks[run]
        elif kind == k.NOT or node.first == at:
            for block in range(len(marks)):
                marks[block] = -1
            return False
        is_exact &= kind != k.PHRASE and kind != k.NEAR
        at -= 1
    return is_exact


@lean_kernel
def _rarest(nodes: Array, parent: Integer) -> Integer:
    rarest = child = parent - 1
    while child >= nodes[parent].first:
        rarest = child if nodes[child].size <= nodes[rarest].size else rarest
        child = nodes[child].first - 1
    return rarest


@kernel
def conditions_of(nodes: Array, root: Integer) -> Array:
    """The subtrees that must all match, rarest first. An ALL stands for its children."""
    conditions, count, at = np.empty(len(nodes), np.int64), 0, root
    while at >= 0:
        if nodes[at].kind == k.ALL:
            at -= 1
            continue
        place = count
        while place and nodes[conditions[place - 1]].size >= nodes[at].size:
            conditions[place] = conditions[place - 1]
            place -= 1
        conditions[place], count, at = at, count + 1, nodes[at].first - 1
    return conditions[:count]


@kernel
def narrow(segment: Record, nodes: Array, conditions: Array, blocks: Array, masks: Array) -> int:
    """Keeps the rows that are live and meet the conditions. Returns how many blocks are left."""
    live, total = mapped(segment.live, np.int64), 0
    work = np.empty((len(nodes), 2, min(len(blocks), STRETCH)), np.int64)
    for start in range(0, len(blocks), STRETCH):
        end = total
        for i in range(start, min(start + STRETCH, len(blocks))):
            mask = masks[i] & live[np.uint64(blocks[i])]
            blocks[np.uint64(end)], masks[np.uint64(end)] = blocks[i], mask
            end += mask != 0
        for condition in conditions:
            if end == total:
                break
            own_blocks, own_masks = blocks[total:end], masks[total:end]
            evaluate(segment, nodes, condition, own_blocks, own_masks, work)
            out, kept = work[condition, 0], 0
            for i in range(end - total):
                own_blocks[np.uint64(kept)], own_masks[np.uint64(kept)] = own_blocks[i], out[i]
                kept += out[i] != 0
            end = total + kept
        total = end
    return total


@kernel
def _apply_unions(
    segment: Record, nodes: Array, conditions: Array, blocks: Array, masks: Array
) -> Array:
    """Applies the conditions that are quicker to list than to probe for, as a wildcard is.

    Returns the others.
    """
    left, everything = 0, segment.live.length
    for at in conditions:
        is_negated, is_exact = nodes[at].kind == k.NOT, False
        inner = at - is_negated
        probes = (inner - nodes[inner].first) * len(blocks)
        if probes * _RUNS_PER_PROBE_COST > nodes[inner].size + everything:
            marks = np.zeros(everything, np.int64)
            is_exact = mark_candidates(segment, nodes, inner, marks)
            for i in range(len(blocks) if is_exact else 0):
                masks[i] &= ~marks[blocks[i]] if is_negated else marks[blocks[i]]
        conditions[left] = at
        left += not is_exact
    return conditions[:left]


@kernel
def fill_matches(segment: Record, nodes: Array, root: Integer, blocks: Array, masks: Array) -> int:
    """The blocks with matches, and their masks. Both need room for all. Returns how many."""
    if nodes[root].size == 0:
        return 0
    conditions, count, is_exact = conditions_of(nodes, root), 0, True
    rarest = conditions[0] if len(conditions) else root
    if nodes[rarest].kind == k.TERM:
        runs, run_masks = mapped(segment.runs, np.uint32), mapped(segment.masks, np.int64)
        count, start = nodes[rarest].size, nodes[rarest].start
        for i in range(count):
            blocks[i], masks[i] = (
                runs[np.uint64(start + i)] >> PEAK_BITS,
                run_masks[np.uint64(start + i)],
            )
    else:
        marks = masks[: segment.live.length]
        for block in range(len(marks)):
            marks[block] = 0
        is_exact = mark_candidates(segment, nodes, rarest, marks)
        for block in range(len(marks)):
            mask = marks[block]
            blocks[np.uint64(count)], masks[np.uint64(count)] = block, mask
            count += mask != 0
    left = _apply_unions(segment, nodes, conditions[int(is_exact) :], blocks[:count], masks)
    return narrow(segment, nodes, left, blocks[:count], masks[:count])


@lean_kernel
def part_of(found: Array, number: Integer) -> tuple[int, int]:
    """Where one segment starts and ends in a table of matches."""
    return first_from(found[k.IN_SEGMENT], number), first_from(found[k.IN_SEGMENT], number + 1)


@kernel
def matches(segments: Array, program: bytes, among: Array) -> Array:
    """The table of matches, for a program with no boosts. `among` is another such, or is empty."""
    steps, room, count = np.frombuffer(program, k.STEP), 0, 0
    for segment in segments:
        room += segment.live.length
    table = np.empty((k.MASK + 1, room), np.int64)
    for number in range(len(segments)):
        nodes, rest = bind(segments, number, steps), table[:, count:]
        blocks, masks = table[k.IN_BLOCK, count:], table[k.MASK, count:]
        if among.size:
            start, end = part_of(among, number)
            for i in range(end - start):
                blocks[i], masks[i] = among[k.IN_BLOCK, start + i], among[k.MASK, start + i]
            conditions = conditions_of(nodes, len(nodes) - 1)
            found = narrow(segments[number], nodes, conditions, blocks[: end - start], masks)
        else:
            found = fill_matches(segments[number], nodes, len(nodes) - 1, blocks, masks)
        for i in range(found):
            rest[k.IN_SEGMENT, i] = number
        count += found
    result = np.empty((k.MASK + 1, count), np.int64)
    for row in range(k.MASK + 1):
        for i in range(count):
            result[row, i] = table[row, i]
    return result
