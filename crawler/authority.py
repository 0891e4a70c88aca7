"""PageRank over a site's links, passed on to ranking together with anchor texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from catalog import links, pages
from catalog.home import Home
from catalog.pages import Kind, PageRecord
from catalog.store import PageSignals, set_page_signals
from catalog.tables.base import fingerprint

DAMPING = 0.85
_MOST_ROUNDS = 100
_TOLERANCE = 1e-6
_BATCH = 500
_RANKED: tuple[Kind, ...] = ("product", "list", "other")


class Edges(NamedTuple):
    """Some rows of the sparse link matrix, compressed by row."""

    sources: NDArray[np.intp]  # one node for each row
    degrees: NDArray[np.intp]  # how many of `targets` belong to each row
    targets: NDArray[np.int32]  # nodes, row after row


def pagerank(nodes: int, blocks: Sequence[Edges]) -> NDArray[np.float64]:
    """One share for each node, summing to 1. A page with no links passes its share to all."""
    rank = np.full(nodes, 1 / nodes)
    for _ in range(_MOST_ROUNDS):
        passed = np.zeros(nodes)
        for sources, degrees, targets in blocks:
            shares = DAMPING * rank[sources] / np.maximum(degrees, 1)
            np.add.at(passed, targets, np.repeat(shares, degrees))
        # What did not follow a link: the random jump, and all that dangling pages held.
        passed += (1 - passed.sum()) / nodes
        rank, change = passed, np.abs(passed - rank).sum()
        if change < _TOLERANCE:
            break
    return rank


def update_authority(home: Home, site_id: int) -> None:
    with home.database.reading() as connection:
        keys = np.sort(np.fromiter(links.live_keys(connection, site_id), np.int64))  # by node
        if not len(keys):
            return
        rank = pagerank(len(keys), _edges(connection, site_id, keys))
    # Ranks follow a power law. Coarse steps keep a small change from rewriting every product.
    lift = np.log(rank / rank.min())
    authority = np.round(lift / max(lift.max(), 1.0), 1)
    after_id = 0
    while True:
        with home.database.writing() as connection:
            if not (batch := pages.of_kinds(connection, site_id, _RANKED, after_id, _BATCH)):
                return
            nodes, _ = _nodes(keys, np.array([page.key for page in batch]))
            _pass_on(home, connection, batch, authority[nodes].tolist())
        after_id = batch[-1].id


def _nodes(
    keys: NDArray[np.int64], wanted: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The node of each wanted key, and whether it is in the graph at all."""
    nodes = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return nodes, keys[nodes] == wanted


def _edges(connection: Connection, site_id: int, keys: NDArray[np.int64]) -> list[Edges]:
    blocks = []
    for batch in links.packed_links(connection, site_id):
        sources, is_live = _nodes(keys, np.array([key for key, _ in batch]))
        rows = np.repeat(np.arange(len(batch)), [len(packed) // 8 for _, packed in batch])
        targets, exists = _nodes(keys, np.frombuffer(b"".join(p for _, p in batch), "<i8"))
        is_kept = exists & is_live[rows] & (targets != sources[rows])
        degrees = np.bincount(rows[is_kept], minlength=len(batch))
        blocks.append(Edges(sources, degrees, targets[is_kept].astype(np.int32)))
    return blocks


def _pass_on(
    home: Home, connection: Connection, batch: list[PageRecord], authorities: list[float]
) -> None:
    changed, signals = [], {}
    for page, authority in zip(batch, authorities, strict=True):
        signalled = fingerprint(f"{page.kind} {authority} {page.anchors}")
        if signalled != page.signalled:
            page.authority, page.signalled = authority, signalled
            changed.append(page)
            if page.kind == "product":
                signals[page.id] = PageSignals(authority=authority, anchor_text=page.anchors)
    pages.save(connection, changed, "authority", "signalled")
    set_page_signals(home, connection, signals)
