"""Makes a result that stands for a whole family say what the family offers."""

from collections.abc import Sequence

from msgspec.structs import replace

from catalog.cards import Card
from catalog.money import comparable
from catalog.products import whole_families
from catalog.rows import Attributes
from indexer.results import Hit
from webapp.service import SearchService
from webapp.wording import Wording

MOST_VARIANTS_SUMMED = 50


def with_families(
    service: SearchService, shown: Sequence[tuple[Hit, Card]], wording: Wording
) -> list[tuple[Hit, Card]]:
    """Where only some variants match, the best stays as it is: the others' prices would mislead."""
    sizes = {
        card.family: hit.variants for hit, card in shown if 1 < hit.variants <= MOST_VARIANTS_SUMMED
    }
    families = whole_families(service.home.database.held(), sizes)
    summed = []
    for hit, card in shown:
        if family := families.get(card.family):
            named = min(
                map(wording.named, (card, *family)), key=lambda c: wording.is_foreign(c.name)
            )
            cheapest = _summed(service, card, family)
            card = replace(cheapest, name=named.model, category=named.category, translation=None)
        summed.append((hit, card))
    return summed


def _summed(service: SearchService, best: Card, family: list[Card]) -> Card:
    """The cheapest variant, with the offers and sizes of all."""
    prices = {
        card.id: comparable(card.price, card.currency, service.home.settings)
        for card in (best, *family)
        if card.price is not None
    }
    lead = best
    if prices:
        currency, _ = next(iter(prices.values()))
        rivals = [id for id, (each, _) in prices.items() if each == currency]
        cheapest = min(rivals, key=prices.__getitem__)
        lead = next((card for card in family if card.id == cheapest), best)
    keys = [
        key for key, attribute in service.home.verticals.attributes.items() if attribute.variant
    ]
    return replace(
        lead,
        thumbnail=next((card.thumbnail for card in (lead, *family) if card.thumbnail), None),
        in_stock=any(card.in_stock for card in family),
        attributes=best.attributes | lead.attributes | _sizes(family, keys),
        offers=[offer for card in family for offer in card.offers],
    )


def _sizes(family: list[Card], keys: list[str]) -> Attributes:
    sizes: Attributes = {}
    for key in keys:
        stated = (card.attributes.get(key) for card in family)
        values = (each for one in stated for each in (one if isinstance(one, list) else [one]))
        if numbers := sorted({value for value in values if isinstance(value, int | float)}):
            sizes[key] = [*numbers] if len(numbers) > 1 else numbers[0]
    return sizes
