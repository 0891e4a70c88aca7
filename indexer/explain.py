"""Says how a query was read and why each hit scored as it did, by asking the engine again."""

from indexer.engine import View
from indexer.plan import Ids, Node, Plan
from indexer.query.understanding import Reading
from indexer.query.words import Group
from indexer.ranking import Ranking
from indexer.results import Explanation, Hit


def explain(view: View, reading: Reading, ranking: Ranking, hits: list[Hit]) -> Explanation:
    ids = tuple(hit.id for hit in hits)
    these = Ids(ids, (0.0,) * len(ids))
    parts: dict[str, list[Node]] = {
        f"word {_text(group)}": [group.node] for group in reading.groups if not group.is_optional
    }
    parts |= {"operators": reading.strict, **ranking.boosts}
    plans = {
        name: Plan(match=these, boosts=tuple(nodes), limit=len(ids))
        for name, nodes in parts.items()
        if nodes
    }
    plans |= {s[0]: Plan(match=these, signals=(s,), limit=len(ids)) for s in ranking.signals}
    scores: dict[int, list[tuple[str, float]]] = {product: [] for product in ids}
    partial = {hit.id for hit in hits if hit.partial}
    for name, plan in plans.items():
        matches = view.run(plan)
        is_for_all = name not in ranking.boosts or name in ranking.for_partial_matches().boosts
        for product, score in zip(matches.ids, matches.scores, strict=True):
            if score and (is_for_all or product not in partial):
                scores[product].append((name, score))
    for hit in hits:
        rest = hit.score - sum(score for _, score in scores[hit.id])
        if abs(rest) > 0.01:
            scores[hit.id].append(("parts of words" if hit.partial else "code or pin", rest))
    return Explanation(_describe(reading, ranking), scores)


def _text(group: Group) -> str:
    return "".join(token.text for token in group.tokens)


def _describe(reading: Reading, ranking: Ranking) -> list[str]:
    lines = []
    for group in reading.groups:
        notes = [f"weight {group.weight:.2f}" if group.is_known else "in no product"]
        notes += ["optional"] * group.is_optional + [f"brand {group.brand}"] * bool(group.brand)
        if len(group.spellings) > 1:
            notes.append("as " + " | ".join(" ".join(stems) for stems in group.spellings))
        lines.append(f"word {_text(group)}: {', '.join(notes)}")
    for chip in reading.filters:
        stated = {"from": chip.min, "to": chip.max, "is": chip.value, "in": chip.currency}
        said = " ".join(f"{word} {value}" for word, value in stated.items() if value is not None)
        lines.append(f"filter {chip.text}: {chip.field} {said}")
    if operators := len(reading.strict) - sum(c.field != "sort" for c in reading.filters):
        lines.append(f"operators: {operators} clauses that are never relaxed")
    lines.append("accessories: " + ("asked for" if ranking.wants_accessory else "ranked lower"))
    return lines
