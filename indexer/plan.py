"""The engine-neutral plan of a search, and what an engine answers.

A node either matches a product or not, and gives a score when it does. Scores only add up or take
a maximum, so every engine ranks alike and no Python runs for each match.
"""

import msgspec

INFINITY = float("inf")
HISTOGRAM_BARS = 20
_WIDE_RATIO = 100


class _Node(msgspec.Struct, frozen=True, gc=False):
    pass


class Term(_Node, frozen=True):
    """Scores `weight` times the term's impact in the product. The weight includes the IDF."""

    text: str
    weight: float = 0.0


class Phrase(_Node, frozen=True):
    """These terms in a row, within one field. Scores nothing."""

    terms: tuple[str, ...]


class Near(_Node, frozen=True):
    """Two runs of terms in one field, in either order, with at most `gap` between. No score."""

    left: tuple[str, ...]
    right: tuple[str, ...]
    gap: int
    # A promise that lets an engine stop early: `left` is one term that only opens fields, and those
    # fields come before all others.
    left_opens: bool = False


class Range(_Node, frozen=True):
    """Some value of a number column lies within the bounds, which are included. No score."""

    column: str
    low: float = -INFINITY
    high: float = INFINITY


class Label(_Node, frozen=True):
    """A label column holds one of these values. No score."""

    column: str
    values: tuple[str, ...]


class Ids(_Node, frozen=True):
    """These products, each with the score beside it."""

    ids: tuple[int, ...]
    scores: tuple[float, ...]


class All(_Node, frozen=True):
    """Every child matches, and their scores add up. With no children, every product matches."""

    children: "tuple[Node, ...]"


class Some(_Node, frozen=True):
    """At least one child matches, and the scores of those that do add up."""

    children: "tuple[Node, ...]"


class Best(_Node, frozen=True):
    """At least one child matches, and the highest of their scores counts."""

    children: "tuple[Node, ...]"


class Not(_Node, frozen=True):
    """The child does not match. No score."""

    child: "Node"


class Fixed(_Node, frozen=True):
    """Matches as the child does, and scores `score` instead.

    It may be negative only if this node is itself one of a plan's boosts.
    """

    child: "Node"
    score: float = 0.0


Node = Term | Phrase | Near | Range | Label | Ids | All | Some | Best | Not | Fixed
EVERYTHING = All(())
NOTHING = Some(())


class Sort(msgspec.Struct, frozen=True):
    """Products with a value in the first column come first, by that value, and so on.

    Products with a value in none of the columns come last in both directions. Score breaks ties.
    Of several values, the one that would come first counts.
    """

    columns: tuple[str, ...]
    descending: bool = False


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """Hits come by falling score, and then by rising product ID."""

    match: Node
    # Each adds its score to the products that it matches, and selects nothing.
    boosts: tuple[Node, ...] = ()
    # Each adds the weight times the product's value in that signal.
    signals: tuple[tuple[str, float], ...] = ()
    # Filters by facet. Each narrows the hits and the other facets, but not its own facet.
    choices: tuple[tuple[str, Node], ...] = ()
    facets: tuple[str, ...] = ()  # label columns to count
    histograms: tuple[str, ...] = ()  # number columns to describe
    sort: Sort | None = None
    # Keeps the first hit of each family. The total and the facets then count families.
    fold: bool = False
    offset: int = 0
    limit: int = 10
    facet_size: int = 20
    count: bool = True  # false when nobody reads the total, which may then fall short


class Histogram(msgspec.Struct, frozen=True):
    """Products by value. `edges` runs from the least value to the greatest."""

    edges: list[float]
    counts: list[int]  # one fewer than the edges


def histogram_edges(least: float, greatest: float) -> list[float]:
    """Even steps, or even ratios for a span so wide that one bar would hold nearly everything.

    A bar holds its lower edge, and the last one its upper edge too.
    """
    if least == greatest:
        return [least, greatest]
    shares = [bar / HISTOGRAM_BARS for bar in range(1, HISTOGRAM_BARS)]
    if least > 0 and greatest > _WIDE_RATIO * least:
        inner = [least ** (1 - share) * greatest**share for share in shares]
    else:
        inner = [least + (greatest - least) * share for share in shares]
    return [least, *inner, greatest]


class Matches(msgspec.Struct, kw_only=True):
    total: int
    ids: list[int]
    scores: list[float]
    families: list[int]  # of each hit
    variants: list[int]  # how many matching products each hit stands for; 1 unless folded
    facets: dict[str, list[tuple[str, int]]] = {}  # commonest first, then by label; no zeros
    histograms: dict[str, Histogram] = {}  # absent where no match has a value
