"""Turns links into groups of offers. The same offers give the same groups, whatever their IDs."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product

from catalog.matching.links import Pair
from catalog.matching.scoring import CERTAIN, LIKELY, MARGIN, conflict
from catalog.matching.traits import Traits


def cluster(
    contents: Mapping[int, int],
    traits: Mapping[int, Traits],
    links: Mapping[Pair, int],
    decisions: Mapping[Pair, bool],
) -> list[list[int]]:
    """Joins the offers in `contents` by the operator's decisions, and then best link first.

    `contents` has a hash for each offer that breaks ties, and that a new price leaves alone.
    """
    groups = _Groups(contents, traits, decisions)
    for (low, high), together in decisions.items():
        if together and low in contents and high in contents:
            groups.join(low, high)
    neighbours: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for (low, high), points in links.items():
        neighbours[low].append((high, points))
        neighbours[high].append((low, points))

    def has_rival(offer: int, choice: int, points: int) -> bool:
        """Whether `offer` could nearly as well join something that excludes `choice`."""
        return any(
            rival_points > points - MARGIN
            and groups.of[rival] is not groups.of[choice]
            and conflict(traits[rival], traits[choice])
            and groups.can_join(offer, rival)
            for rival, rival_points in neighbours[offer]
        )

    def best_first(pair: Pair) -> tuple[int, list[int]]:
        return -links[pair], sorted(contents[id] for id in pair)

    for low, high in sorted(links, key=best_first):
        points = links[low, high]
        if points < LIKELY:
            break
        if groups.can_join(low, high) and (
            points >= CERTAIN or not (has_rival(low, high, points) or has_rival(high, low, points))
        ):
            groups.join(low, high)
    return list({id(group): group for group in groups.of.values()}.values())


class _Groups:
    def __init__(
        self,
        contents: Mapping[int, int],
        traits: Mapping[int, Traits],
        decisions: Mapping[Pair, bool],
    ) -> None:
        self.of = {offer: [offer] for offer in contents}
        self._traits = traits
        self._apart = {pair for pair, together in decisions.items() if not together}

    def can_join(self, one: int, other: int) -> bool:
        traits = self._traits
        return self.of[one] is not self.of[other] and not any(
            (min(left, right), max(left, right)) in self._apart
            or (left in traits and right in traits and conflict(traits[left], traits[right]))
            for left, right in product(self.of[one], self.of[other])
        )

    def join(self, one: int, other: int) -> None:
        smaller, larger = sorted((self.of[one], self.of[other]), key=len)
        if smaller is not larger:
            larger += smaller
            self.of.update(dict.fromkeys(smaller, larger))
