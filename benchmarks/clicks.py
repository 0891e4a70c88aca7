"""Simulates shoppers with a bias for the top of the page, and scores what is learned from them.

A shopper looks at a result with a chance of `position ** -bias`, and then clicks with a chance that
grows with its grade. The same grades score the ranking, so this shows that the learner recovers
them through the bias and the noise, not how real shoppers behave.
"""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random
from statistics import mean

import click
from sqlalchemy import delete

from benchmarks.product import import_rows
from benchmarks.stage import FILE
from catalog import clock, query_log
from catalog.cards import Card
from catalog.home import Home
from catalog.lessons import MOST_CLICKS_A_DAY
from catalog.products import cards
from catalog.query_log import Click, logged_form
from catalog.tables.admin import clicks
from indexer.engines import open_engine
from indexer.evaluation import Judged, read_judged, score
from indexer.learning import learn
from indexer.results import Request
from indexer.searcher import Searcher
from indexer.sync import sync
from webapp.listing import PAGE_SIZE

_IDLE_CLICKS = 0.05  # the chance of a click on an irrelevant result that was looked at
_CHEAT = 0  # a visitor's number

Pages = list[list[Card]]


class Simulation:
    def __init__(self, home: Home, judged: list[Judged], bias: float) -> None:
        self._home, self._judged, self._bias = home, judged, bias
        self._engine = open_engine(home)
        self._random, self._visitors = Random(1), count(_CHEAT + 1)
        self._top_grade = max(gain for case in judged for gain in case.gains.values())

    def pages_after(self, made: list[Click]) -> Pages:
        query_log.record(self._home, [], made)
        learn(self._home)
        sync(self._home, self._engine)
        searcher, connection = Searcher(self._home, self._engine), self._home.database.held()
        requests = (Request(query=c.query, limit=PAGE_SIZE, fold=False) for c in self._judged)
        return [cards(connection, [h.id for h in searcher.search(r).hits]) for r in requests]

    def forget(self, visitor: int | None = None) -> None:
        with self._home.database.writing() as connection:
            everyone = delete(clicks)
            connection.execute(everyone if visitor is None else everyone.filter_by(visitor=visitor))

    def ndcg(self, pages: Pages) -> float:
        both = zip(self._judged, pages, strict=True)
        return mean(score(case, page[:10], 10).ndcg for case, page in both)

    def shop(self, pages: Pages, shoppers: int, *, blindly: bool) -> Iterator[Click]:
        for case, page in zip(self._judged, pages, strict=True):
            appeal = [0.3 if blindly else self._appeal(case, card) for card in page]
            for _, visitor in zip(range(shoppers), self._visitors, strict=False):
                for position, (card, chance) in enumerate(zip(page, appeal, strict=True), 1):
                    if self._random.random() < chance * position**-self._bias:
                        yield _click(case, visitor, card, position)

    def firsts_bought(self, pages: Pages, times: int) -> int:
        """One client clicks the second result, of each query if it stays under the daily limit."""
        targets = [pair for pair in zip(self._judged, pages, strict=True) if len(pair[1]) > 1]
        targets = targets[:MOST_CLICKS_A_DAY] if times == 1 else targets
        made = [_click(case, _CHEAT, page[1], 2) for case, page in targets] * times
        after = self.pages_after(made)
        self.forget(_CHEAT)
        return sum(a[0].id != b[0].id for a, b in zip(pages, after, strict=True) if a)

    def _appeal(self, case: Judged, card: Card) -> float:
        grade = max(case.gains.get(offer.sku or "", 0) for offer in card.offers)
        return _IDLE_CLICKS + 0.85 * (2**grade - 1) / (2**self._top_grade - 1)


def _click(case: Judged, visitor: int, card: Card, position: int) -> Click:
    return Click(clock.now(), logged_form(case.query), visitor, card.id, position)


@click.command(help=__doc__)
@click.argument("catalogue", type=FILE)
@click.argument("queries", type=FILE)
@click.option("--rounds", default=4, show_default=True, help="The site learns after each.")
@click.option("--shoppers", default=25, show_default=True, help="For each query, in each round.")
@click.option("--bias", default=1.0, show_default=True)
def main(catalogue: Path, queries: Path, rounds: int, shoppers: int, bias: float) -> None:
    with tempfile.TemporaryDirectory() as folder, Home(Path(folder)) as home:
        import_rows(home.path, catalogue)
        site = Simulation(home, read_judged(queries), bias)
        for blindly, who in ((True, "who ignore relevance"), (False, "who heed relevance")):
            site.forget()
            pages = site.pages_after([])
            scores = [site.ndcg(pages)]
            for times in (1000, 1) if blindly else ():
                click.echo(f"Untaught, {_cheating(site, pages, times)}")
            for _ in range(rounds):
                pages = site.pages_after(list(site.shop(pages, shoppers, blindly=blindly)))
                scores.append(site.ndcg(pages))
            click.echo(f"nDCG@10 by round, shoppers {who}: {' '.join(f'{s:.3f}' for s in scores)}")
        for times in (1000, 1):
            click.echo(f"Taught, {_cheating(site, pages, times)}")


def _cheating(site: Simulation, pages: Pages, times: int) -> str:
    changed = site.firsts_bought(pages, times)
    return f"one client clicking {times:,}× for each query changes {changed} first results"


if __name__ == "__main__":
    main()
