"""Looks a program's terms and values up in one segment."""

import numpy as np

from indexer.arrays import Array
from indexer.batch import IMPACT_SCALE
from indexer.whoosh_engine.kernels import layout as k
from indexer.whoosh_engine.kernels.columns import codes_within, column_at
from indexer.whoosh_engine.kernels.compiling import kernel, mapped
from indexer.whoosh_engine.kernels.layout import Integer, Record

_IMPACT_UNIT = k.SCORE_UNIT / IMPACT_SCALE
_UNLISTED = 2**40  # the size of a node that has no list of its matches


@kernel
def _ordinals(segment: Record, wanted: Array) -> Array:
    """Or -1. Hashes are spread evenly, so a hash's value says nearly where it is."""
    hashes = mapped(segment.hashes, np.uint64)
    count, found = len(hashes), np.zeros(len(wanted), np.int64)
    for _ in range(5 if count else 0):
        for i in range(len(wanted)):  # a step for each in turn, so that their cache misses overlap
            gap = (float(wanted[i]) - float(hashes[found[i]])) / 2.0**64
            found[i] = min(max(found[i] + int(gap * count), 0), count - 1)
    for i in range(len(wanted)):
        at = found[i]
        while at > 0 and hashes[at] > wanted[i]:
            at -= 1
        while at < count and hashes[at] < wanted[i]:
            at += 1
        found[i] = at if at < count and hashes[at] == wanted[i] else -1
    return found


@kernel
def add_frequencies(segments: Array, wanted: Array, totals: Array) -> None:
    for segment in segments:
        ordinals, frequencies = _ordinals(segment, wanted), mapped(segment.frequencies, np.int32)
        for at in range(len(wanted)):
            if ordinals[at] >= 0:
                totals[at] += frequencies[ordinals[at]]


@kernel
def bind(segments: Array, number: Integer, steps: Array) -> Array:
    """The nodes, in the steps' order: each comes after its children."""
    segment = segments[number]
    run_starts = mapped(segment.run_starts, np.uint32)
    nodes, hashes = np.zeros(len(steps), k.NODE), np.zeros(len(steps), np.uint64)
    for at in range(len(steps)):
        if steps[at].kind == k.TERM:
            hashes[at] = steps[at].argument
    ordinals = _ordinals(segment, hashes)
    for at in range(len(steps)):
        step, node = steps[at], nodes[at]
        kind, argument = step.kind, np.int64(step.argument)
        scale = _IMPACT_UNIT if kind == k.TERM else 1 if kind == k.NEAR else k.SCORE_UNIT
        node.kind, node.first, node.parent, node.weight = kind, at, -1, round(step.weight * scale)
        if kind == k.TERM:
            node.argument = ordinal = ordinals[at]
            if ordinal >= 0:
                node.start, node.end = run_starts[ordinal], run_starts[ordinal + 1]
                node.size = node.end - node.start
        elif kind >= k.FILTER:
            node.argument = argument + number * k.COLUMN_BYTES
            column = column_at(node.argument)
            node.start, node.end = codes_within(column, step.low, step.past)
            if node.start < node.end:
                listed = column.runs.length * (node.end - node.start) // column.values.length + 1
                node.size = _UNLISTED if column.layers.length else listed
        else:
            node.left_opens = kind == k.NEAR and step.low > 0
            node.size = 0 if kind == k.SOME or kind == k.BEST else _UNLISTED
            for _ in range(argument):
                child = nodes[node.first - 1]
                child.parent, node.first = at, child.first
                if kind <= k.FIXED:
                    node.size = min(node.size, child.size)
                elif kind != k.NOT:
                    node.size += child.size
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        if node.parent >= 0:
            parent = nodes[node.parent]
            node.level, node.is_rival = parent.inner, parent.kind == k.BEST
            node.size = node.size if parent.size else 0
        is_sum = node.kind == k.ALL or node.kind == k.SOME
        node.inner = node.level + (node.kind == k.BEST or (is_sum and node.is_rival != 0))
    return nodes
