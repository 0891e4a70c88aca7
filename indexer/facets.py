"""Chooses the facets that suit a set of results."""

from collections.abc import Callable

from catalog.verticals import Verticals
from indexer.results import Result
from indexer.terms import SPEC_COLUMN, SPEC_LABELS_COLUMN

MOST_SPEC_FACETS = 6
_VERTICAL_SHARE = 0.2  # accessories usually outnumber the products that they fit
_SPEC_SHARE = 0.25


def suited_facets(
    counts: Callable[[tuple[str, ...]], Result], verticals: Verticals
) -> tuple[str, ...]:
    """The vertical's own, or else the spec labels that divide the results into a few large sets."""
    found = counts(("vertical", SPEC_LABELS_COLUMN))
    for name, products in found.facets.get("vertical", []):
        if name in verticals.all and products >= _VERTICAL_SHARE * found.total:
            return tuple(verticals.all[name].facets)
    least = max(2, _SPEC_SHARE * found.total)
    common = [
        SPEC_COLUMN + label
        for label, products in found.facets.get(SPEC_LABELS_COLUMN, [])
        if products >= least
    ]
    values = counts(tuple(common)).facets if common else {}

    def usefulness(field: str) -> int:
        """How many results fall under a shared value other than the commonest."""
        return sum(products for _, products in values.get(field, [])[1:8] if products > 1)

    useful = sorted(filter(usefulness, common), key=usefulness, reverse=True)
    return (*verticals.general.facets, *useful[:MOST_SPEC_FACETS])
