"""Compiles a plan's nodes into OpenSearch queries that match and score exactly as they define."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from indexer import plan as p
from indexer.opensearch_engine import layout
from indexer.opensearch_engine.cluster import Json

ANY_PRODUCT: Json = {"exists": {"field": layout.ID}}
_NONE: Json = {"match_none": {}}


def matching(node: p.Node) -> Json:
    """For a place where the score is not used."""
    match node:
        case p.Term(text):
            return {"term": {layout.IMPACTS: layout.spelled(text)}}
        case p.All(children):
            return _every([], children)
        case p.Some(children) | p.Best(children):
            # One clause for all the terms, since a query may have only so many.
            texts = [layout.spelled(c.text) for c in children if isinstance(c, p.Term)]
            others = [matching(c) for c in children if not isinstance(c, p.Term)]
            return _some([{"terms": {layout.IMPACTS: texts}}, *others] if texts else others)
        case p.Not():
            return _every([], [node])
        case p.Fixed(child):
            return matching(child)
        case p.Ids(ids):
            return among(layout.ID, ids)
        case p.Label(column, values):
            field, start = layout.label_field(column)
            return among(field, [start + layout.spelled(value) for value in values])
        case p.Range():
            return _range(node)
        case p.Phrase(terms):
            return _run(terms) if terms else _NONE
        case p.Near(left, right, gap):
            if not (left and right):
                return _NONE
            runs, gap = [_run(left), _run(right)], min(gap, layout.POSITIONS_BETWEEN_FIELDS - 1)
            return _some([_in_order(runs, gap), _in_order(runs[::-1], gap)])


def scoring(node: p.Node) -> Json:
    if not _scores(node):
        return _constant(matching(node), 0)
    match node:
        case p.Term(text, weight):
            return {"term": {layout.IMPACTS: {"value": layout.spelled(text), "boost": weight}}}
        case p.All(children):
            scored = [scoring(child) for child in children if _scores(child)]
            return _every(scored, [child for child in children if not _scores(child)])
        case p.Some(children):
            return _some(list(map(scoring, children)))
        case p.Best(children):
            return {"dis_max": {"queries": list(map(scoring, children))}}
        case p.Fixed(child, score):
            return _constant(matching(child), score)
        case p.Ids(ids, scores):
            by_score = defaultdict(list)
            for id, score in zip(ids, scores, strict=True):
                by_score[score].append(id)
            groups = [_constant(among(layout.ID, own), score) for score, own in by_score.items()]
            return {"dis_max": {"queries": groups}}
    raise AssertionError(node)


def ranking(plan: p.Plan) -> tuple[Json, float]:
    """The query, and by how much each of its scores is too high.

    Lucene has no negative scores, so a penalty becomes a reward for all that escape it.
    """
    excess = 0.0
    boosts = []
    for boost in filter(_scores, plan.boosts):
        if isinstance(boost, p.Fixed) and boost.score < 0:
            excess -= boost.score
            boost = p.Fixed(p.Not(boost.child), -boost.score)
        boosts.append(scoring(boost))
    query = scoring(plan.match)
    if boosts:
        query = {"bool": {"must": query, "should": boosts}}
    functions: list[Json] = []
    for name, weight in plan.signals:
        value = {"field": layout.signal_field(name), "missing": 0, "factor": abs(weight)}
        if weight > 0:
            functions.append({"field_value_factor": value})
        elif weight < 0:
            excess -= weight
            functions.append(_shortfall(layout.signal_field(name), -weight))
    if functions:
        summed = {"score_mode": "sum", "boost_mode": "sum"}
        query = {"function_score": {"query": query, "functions": functions, **summed}}
    return query, excess


def among(field: str, values: Iterable[object]) -> Json:
    return {"terms": {field: list(values)}}


def _shortfall(field: str, weight: float) -> Json:
    source = (
        "def own = doc.containsKey(params.field) ? doc[params.field] : [];"
        " params.weight * (own.isEmpty() ? 1 : 1 - own[0])"
    )
    params = {"field": field, "weight": float(weight)}
    return {"script_score": {"script": {"source": source, "params": params}}}


def _scores(node: p.Node) -> bool:
    match node:
        case p.Term(_, score) | p.Fixed(_, score):
            return score != 0
        case p.All(children) | p.Some(children) | p.Best(children):
            return any(map(_scores, children))
        case p.Ids(_, scores):
            return any(scores)
    return False


def _every(scored: list[Json], unscored: Sequence[p.Node]) -> Json:
    required = [matching(node) for node in unscored if not isinstance(node, p.Not)]
    excluded = [matching(node.child) for node in unscored if isinstance(node, p.Not)]
    if not (scored or required):
        required = [ANY_PRODUCT]
    clauses = {"must": scored, "filter": required, "must_not": excluded}
    return {"bool": {kind: own for kind, own in clauses.items() if own}}


def _some(queries: list[Json]) -> Json:
    return {"bool": {"should": queries}} if queries else _NONE


def _constant(query: Json, score: float) -> Json:
    return {"constant_score": {"filter": query, "boost": score}}


def _range(node: p.Range) -> Json:
    if node.low == p.INFINITY or node.high == -p.INFINITY:
        return _NONE
    field = layout.number_field(node.column)
    bounds = {"gte": node.low, "lte": node.high}
    finite = {side: float(bound) for side, bound in bounds.items() if abs(bound) != p.INFINITY}
    return {"range": {field: finite}} if finite else {"exists": {"field": field}}


def _run(terms: Sequence[str]) -> Json:
    spans = [{"span_term": {layout.TEXT: layout.spelled(term)}} for term in terms]
    return spans[0] if len(spans) == 1 else _in_order(spans, 0)


def _in_order(spans: list[Json], gap: int) -> Json:
    return {"span_near": {"clauses": spans, "slop": gap, "in_order": True}}
