"""Products that a shopper who looks at one would also weigh up."""

from catalog.cards import Card
from indexer import terms
from indexer.document_columns import category_paths
from indexer.plan import All, Fixed, Ids, Label, Node, Not, Plan, Range, Some, Term
from indexer.query.context import Context
from indexer.query.probes import any_product
from indexer.query.thesaurus import stems_of
from indexer.query.words import weighed

_MOST_TERMS = 12
_PRICE_BANDS = (0.1, 0.25, 0.5)


def similar(card: Card, limit: int, context: Context) -> list[int]:
    """One product from each of the closest other families."""
    df, stems = context.frequencies, stems_of(card.model)
    named = list(dict.fromkeys([*stems, *map(terms.pair, stems, stems[1:])]))
    df.fetch(named)
    shared = sorted((term for term in named if df[term] > 1), key=df.idf, reverse=True)
    clues: list[Node] = [weighed(term, df, 0.5) for term in shared[:_MOST_TERMS]]
    if card.category and (paths := category_paths(card.category)):
        clues.append(Fixed(Label("category", paths[-1:]), 4.0))
    if card.vertical:
        clues.append(Fixed(Label("vertical", (card.vertical,)), 2.0))
    boosts: list[Node] = []
    if card.price and card.currency:
        for band in _PRICE_BANDS:
            low, high = card.price * (1 - band), card.price * (1 + band)
            boosts.append(Fixed(context.prices.between(card.currency, low, high), 1.0))
    for key, value in card.attributes.items():
        if isinstance(value, int | float) and not isinstance(value, bool):
            boosts.append(Fixed(Range(key, value * 0.9, value * 1.1), 0.3))
    accessory = Term(terms.ACCESSORY)
    is_accessory = any_product(context.view, All((Ids((card.id,), (0.0,)), accessory)))
    required: list[Node] = [Some(tuple(clues)), accessory if is_accessory else Not(accessory)]
    if context.curated.blocked:
        required.append(Not(context.curated.blocked))
    plan = Plan(
        match=All(tuple(required)),
        boosts=tuple(boosts),
        signals=(("quality", 4.0),),
        fold=True,
        limit=limit + 1,
        count=False,
    )
    found = context.view.run(plan)
    return [id for id, kin in zip(found.ids, found.families, strict=True) if kin != card.family][
        :limit
    ]
