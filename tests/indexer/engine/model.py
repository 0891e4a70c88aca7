"""What an engine must do, in plain Python, and random products and plans to try it on."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from indexer import plan as p
from indexer.batch import FIELD_GAP, IMPACT_SCALE, Batch, LabelColumn, NumberColumn
from indexer.term_list import listed


@dataclass
class Product:
    id: int
    fields: list[list[str]]
    family: int = 0
    impacts: dict[str, int] = field(default_factory=dict)
    signals: dict[str, float] = field(default_factory=dict)
    numbers: dict[str, list[float]] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self):
        self.family = self.family or -self.id
        self.impacts = {t: IMPACT_SCALE for terms in self.fields for t in terms} | self.impacts


def product(id, text, **rest):
    """`|` parts the fields."""
    return Product(id, [part.split() for part in text.split("|")], **rest)


def batch_of(products):
    terms = ["never used", *dict.fromkeys(term for each in products for term in each.impacts)]
    term_list, places = listed(terms)
    place = dict(zip(terms, places.tolist(), strict=True))
    postings = sorted(
        (place[term], row, impact)
        for row, each in enumerate(products)
        for term, impact in each.impacts.items()
    )
    texts = [
        [at for words in each.fields for at in [*map(place.get, words), FIELD_GAP]]
        for each in products
    ]

    def names(kind):
        return sorted({name for each in products for name in getattr(each, kind)})

    def entries(kind, name):
        values = [getattr(each, kind).get(name, []) for each in products]
        rows = np.repeat(np.arange(len(products), dtype=np.int32), list(map(len, values)))
        return rows, [value for own in values for value in own]

    numbers, labels = {}, {}
    for name in names("numbers"):
        rows, values = entries("numbers", name)
        numbers[name] = NumberColumn(rows, np.array(values, np.float64))
    for name in names("labels"):
        rows, values = entries("labels", name)
        known = list(dict.fromkeys(values))
        labels[name] = LabelColumn(rows, np.array(list(map(known.index, values)), np.int32), known)
    return Batch(
        ids=np.array([each.id for each in products], np.int64),
        families=np.array([each.family for each in products], np.int64),
        terms=term_list,
        posting_counts=np.bincount([e[0] for e in postings], minlength=len(terms)).astype(np.int32),
        posting_rows=np.array([entry[1] for entry in postings], np.int32),
        posting_impacts=np.array([entry[2] for entry in postings], np.uint8),
        sequence=np.array([at for text in texts for at in text], np.int32),
        sequence_starts=np.cumsum([0, *map(len, texts)], dtype=np.int64),
        signals={
            name: np.array([each.signals.get(name, 0) for each in products], np.float32)
            for name in names("signals")
        },
        numbers=numbers,
        labels=labels,
    )


def starts(words, run):
    return [at for at in range(len(words)) if tuple(words[at : at + len(run)]) == run]


def score(node, item):
    """None if the product does not match."""
    match node:
        case p.Term(text, weight):
            return weight * item.impacts[text] / IMPACT_SCALE if text in item.impacts else None
        case p.All(children):
            scores = [score(child, item) for child in children]
            return None if None in scores else sum(scores)
        case p.Some(children) | p.Best(children):
            scores = [s for child in children if (s := score(child, item)) is not None]
            return (sum if isinstance(node, p.Some) else max)(scores) if scores else None
        case p.Fixed(child, fixed):
            return None if score(child, item) is None else fixed
        case p.Ids(ids, scores):
            return scores[ids.index(item.id)] if item.id in ids else None
        case p.Not(child):
            matches = score(child, item) is None
        case p.Range(column, low, high):
            matches = any(low <= value <= high for value in item.numbers.get(column, []))
        case p.Label(column, values):
            matches = any(value in values for value in item.labels.get(column, []))
        case p.Phrase(terms):
            matches = any(starts(words, terms) for words in item.fields)
        case p.Near(left, right, gap):
            matches = any(
                0 <= b - a - len(left) <= gap or 0 <= a - b - len(right) <= gap
                for words in item.fields
                for a in starts(words, left)
                for b in starts(words, right)
            )
    return 0.0 if matches else None


def full_score(plan, item):
    boosts = sum(score(boost, item) or 0 for boost in plan.boosts)
    signals = sum(weight * item.signals.get(name, 0) for name, weight in plan.signals)
    return score(plan.match, item) + boosts + signals


def sort_place(sort, item):
    for tier, column in enumerate(sort.columns if sort else ()):
        if values := item.numbers.get(column):
            return tier, -max(values) if sort.descending else min(values)
    return p.INFINITY, 0


def answer(plan, products):
    matching = [item for item in products if score(plan.match, item) is not None]

    def chosen(ignored=None):
        nodes = [node for name, node in plan.choices if name != ignored]
        return [item for item in matching if all(score(n, item) is not None for n in nodes)]

    def unit(item):
        return item.family if plan.fold else item.id

    scored = [(item, full_score(plan, item)) for item in chosen()]
    scored.sort(key=lambda hit: (sort_place(plan.sort, hit[0]), -round(hit[1], 6), hit[0].id))
    firsts = {}
    for hit in scored:
        firsts.setdefault(unit(hit[0]), hit)
    page = list(firsts.values())[plan.offset : plan.offset + plan.limit]
    variants = Counter(unit(item) for item, _ in scored)
    matches = p.Matches(
        total=len(firsts),
        ids=[item.id for item, _ in page],
        scores=[value for _, value in page],
        families=[item.family for item, _ in page],
        variants=[variants[unit(item)] for item, _ in page],
    )
    for name in plan.facets:
        pairs = {
            (unit(item), label) for item in chosen(name) for label in item.labels.get(name, [])
        }
        counts = Counter(label for _, label in pairs)
        matches.facets[name] = sorted(counts.items(), key=lambda c: (-c[1], c[0]))[
            : plan.facet_size
        ]
    for name in plan.histograms:
        pairs = [(item.id, value) for item in chosen(name) for value in item.numbers.get(name, [])]
        if values := [value for _, value in pairs]:
            edges = p.histogram_edges(min(values), max(values))
            bars = Counter(
                bar for _, bar in {(id, bisect_right(edges[1:-1], v)) for id, v in pairs}
            )
            matches.histograms[name] = p.Histogram(edges, [bars[n] for n in range(len(edges) - 1)])
    return matches


WORDS = [
    "手",
    "机",
    "phone",
    "15",
    "w:iphone",
    "w:iphones",
    "手 机",
    *(f"t{n}" for n in range(150)),
]
LABELS = {
    "brand": [f"brand {n}" for n in range(30)] + ["华为"],
    "category": ["A", "A > B", "A > C", "D", "D > E"],
    "spec.rare": ["x", "y", "z"],
}
NUMBERS = {"price": [0.5, *range(1, 400, 7)], "ram": [4, 8, 12, 16], "rare": [-3, 0, 2.5]}


class Dice:
    """Weights and signals are coarse, so that scores either tie exactly or differ clearly."""

    def __init__(self, random, most_id):
        self.random, self.most_id = random, most_id

    def word(self):
        return WORDS[int(len(WORDS) ** self.random.random()) - 1]

    def words(self, least, most):
        return tuple(self.word() for _ in range(self.random.randint(least, most)))

    def product(self, id):
        random = self.random

        def some(values, counts):
            return random.sample(values, random.choice(counts))

        fields = [list(self.words(0, 7)) for _ in range(random.randint(0, 3))]
        terms = [*self.words(0, 2), *(word for words in fields for word in words)]
        return Product(
            id,
            fields,
            family=random.choice(
                [0, 2**40 + random.randint(1, self.most_id // 6 + 1), 7, 8 + id // 2]
            ),
            impacts={term: random.choice([1, 51, 102, 102, 255]) for term in terms},
            signals={"quality": random.choice([0, 0.25, 1])},
            numbers={
                "price": some(NUMBERS["price"], [0, 1, 1, 1]),
                "ram": some(NUMBERS["ram"], [0] * 4 + [1] * 6 + [2, 2, 3]),
                "rare": some(NUMBERS["rare"], [0] * 30 + [1, 2]),
            },
            labels={
                "brand": some(LABELS["brand"], [0, 1, 1, 1]),
                "category": some(LABELS["category"], [0, 1, 2, 2, 2, 2, 2, 2, 2, 5]),
                "spec.rare": some(LABELS["spec.rare"], [0] * 30 + [1, 2]),
            },
        )

    def weight(self):
        # A multiple of IMPACT_SCALE / 64 makes each score a short binary fraction.
        return self.random.choice([0, 1, 1, 2, 3, 8]) * IMPACT_SCALE / 64

    def term(self):
        return p.Term(self.word() if self.random.random() < 0.95 else "absent", self.weight())

    def filter(self):
        random = self.random
        name = random.choice([*LABELS, *NUMBERS])
        if name in LABELS:
            return name, p.Label(
                name, tuple(random.sample([*LABELS[name], "?"], random.randint(1, 3)))
            )
        low, high = sorted(random.choices([-p.INFINITY, *NUMBERS[name], p.INFINITY], k=2))
        return name, p.Range(name, low, high)

    def node(self, depth=2):
        random = self.random
        kind = random.randrange(14 if depth else 8)
        if kind < 4:
            return self.term()
        if kind == 4:
            return self.filter()[1]
        if kind == 5:
            return p.Phrase(self.words(1, 3))
        if kind == 6:
            return p.Near(self.words(1, 2), self.words(1, 2), random.randint(0, 4))
        if kind == 7:
            ids = random.sample(range(1, self.most_id + 1), random.randint(0, 12))
            return p.Ids(tuple(ids), tuple(self.weight() for _ in ids))
        if kind == 8:
            return p.Not(self.node(depth - 1))
        if kind == 9:
            return p.Fixed(self.node(depth - 1), self.weight())
        children = tuple(self.node(depth - 1) for _ in range(random.randint(0, 3)))
        return (p.All, p.All, p.Some, p.Best)[kind - 10](children)

    def plan(self):
        random = self.random
        wide = p.Some(tuple(self.term() for _ in range(random.randint(1, 12))))
        boosts = [self.term(), self.term(), self.node(1), p.Fixed(self.node(0), -2.0)]
        boosts.append(p.Fixed(self.node(1), 4 * self.weight()))
        union = p.Best(tuple(self.term() for _ in range(random.randint(2, 30))))
        narrowed = p.All(
            (self.term(), random.choice([union, p.Not(union), p.Some((union, self.node(0)))]))
        )
        count = random.random() < 0.6
        columns = tuple(random.sample([*NUMBERS, "absent"], random.randint(1, 3)))
        return p.Plan(
            match=random.choice(
                [self.node(), self.node(), narrowed, p.All((wide, p.Not(self.node(1))))]
            )
            if count or random.random() < 0.3
            else p.All((wide, p.Not(self.node(0)))),
            boosts=tuple(random.sample(boosts, random.choice([0, 0, 1, 2, 4]))),
            signals=random.choice([(), (("quality", 0.5), ("absent", 1.0)), (("quality", -1.0),)]),
            choices=tuple(self.filter() for _ in range(random.choice([0, 0, 0, 1, 2]))),
            facets=(*LABELS, "absent") if count else (),
            histograms=(*NUMBERS, "absent") if count else (),
            sort=p.Sort(columns, random.random() < 0.5) if random.random() < 0.25 else None,
            fold=random.random() < 0.5,
            offset=random.choice([0, 0, 0, 3, 40]),
            limit=random.choice([0, 1, 5, 10, 10, 30]),
            facet_size=random.choice([3, 20]),
            count=count,
        )
