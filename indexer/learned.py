"""What visitors taught us, as parts of a plan and as suggestions."""

from bisect import bisect_left
from heapq import nsmallest

from catalog.home import Home
from catalog.lessons import lessons_version, read_lessons
from catalog.text import squeeze
from indexer.plan import All, Fixed, Ids, Node

# The most that clicks add for a query, as a share of its words' weight.
CLICKS = 0.4


class Learned:
    def __init__(self, home: Home) -> None:
        connection = home.database.held()
        self.version = lessons_version(connection)
        lessons = read_lessons(connection)
        self._lifts, self._queries = lessons.lifts, lessons.queries
        # Of several spellings of one query, the most used stands for all.
        places = {squeeze(query): at for at, query in reversed(list(enumerate(self._queries)))}
        self._places = sorted(places.items())

    def lift(self, query: str, weight: float, exact_model: Node | None) -> list[Node]:
        """Where the query names a model, only that model is lifted, so nothing can overtake it."""
        lifts = self._lifts.get(squeeze(query)) if self._lifts else None
        if not lifts:
            return []
        lifted = Ids(tuple(lifts), tuple([CLICKS * weight * share for share in lifts.values()]))
        return [lifted if exact_model is None else All((lifted, Fixed(exact_model)))]

    def queries_starting(self, text: str, limit: int) -> list[str]:
        """Popular queries, most used first. The caller checks that they still find something."""
        if not self._places or not (key := squeeze(text)):
            return []
        start, end = (bisect_left(self._places, (edge,)) for edge in (key, key + "\U0010ffff"))
        best = nsmallest(limit, (place for _, place in self._places[start:end]))
        return [self._queries[place] for place in best]
