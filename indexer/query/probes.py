"""Asks the index whether anything matches at all."""

from collections.abc import Sequence

from indexer.engine import View
from indexer.plan import All, Node, Plan, Term
from indexer.query.words import Group


def any_product(view: View, match: Node) -> bool:
    return bool(view.run(Plan(match=match, limit=0)).total)


def count_matching(view: View, groups: list[Group]) -> int:
    match = All(tuple([group.node for group in groups if not group.is_optional]))
    return view.run(Plan(match=match, limit=0)).total


def matching(view: View, groups: list[Group], excused: Sequence[Group] = ()) -> Node | None:
    """The node for the groups that are required and not excused, or None if nothing has them.

    Most empty results are no typo's fault, which shows when the other words find nothing either.
    """
    left_out = set(map(id, excused))
    required = [group for group in groups if not group.is_optional and id(group) not in left_out]
    if not all(group.is_known for group in required):
        return None
    match = All(tuple([group.node for group in required]))
    is_sure = not required or (len(required) == 1 and isinstance(required[0].node, Term))
    return match if is_sure or any_product(view, match) else None
