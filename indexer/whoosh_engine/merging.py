"""When segments merge. Every segment adds a fixed cost to each search, so few are kept."""

from collections.abc import Sequence

# A segment stays apart only while it is this many times larger than all the newer ones together.
_TIER_RATIO = 8
# Rewriting this many products costs about as much as the commit itself.
_SMALL = 1000
_MOST_DELETED_SHARE = 0.2


def first_to_merge(sizes: Sequence[tuple[int, int]], added: int) -> int:
    """From which segment on, all are rewritten as one with `added` new products.

    `sizes` has each segment's live and total products, oldest first.
    """
    first, newer = len(sizes), added
    for at in reversed(range(len(sizes))):
        live, total = sizes[at]
        outgrown = newer and (live < _SMALL or live < _TIER_RATIO * newer)
        if outgrown or total - live > _MOST_DELETED_SHARE * total:
            first = at
        newer += live
    return first
