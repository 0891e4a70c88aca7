"""Searching from a command."""

from collections.abc import Iterator

from catalog.cards import Card
from catalog.home import Home
from indexer.engines import is_usable, open_engine
from indexer.results import Result
from indexer.searcher import Searcher
from specseek.reports import printable


def open_searcher(home: Home) -> Searcher:
    """Builds the index first if it is missing or outdated. Otherwise it waits for no writer."""
    engine = open_engine(home)
    if not is_usable(home, engine):
        from indexer.sync import sync

        sync(home, engine)
    return Searcher(home, engine)


def describe(result: Result, found: list[Card]) -> Iterator[str]:
    """A result as lines for the terminal."""
    if result.corrected:
        yield f"Showing results for: {result.corrected}"
    if result.explanation:
        yield from result.explanation.reading
    elif result.filters:
        yield "Filters: " + ", ".join(dict.fromkeys(chip.text for chip in result.filters))
    yield f"{result.total:,} found"
    hits = {hit.id: hit for hit in result.hits}
    for card in found:
        hit = hits[card.id]
        price = "" if card.price is None else f"{card.price:,} {card.currency or ''}"
        notes = [f"{hit.variants} variants"] * (hit.variants > 1) + ["partial match"] * hit.partial
        notes += ["sold out"] * all(offer.availability == "out_of_stock" for offer in card.offers)
        name = printable(card.name)
        yield f"{card.id:>8}  {price:>14}  {name}" + "".join(f"  [{note}]" for note in notes)
        if result.explanation:
            parts = (f"{name} {score:+.2f}" for name, score in result.explanation.scores[card.id])
            yield f"{'':>26}{hit.score:.2f} = {', '.join(parts)}"
