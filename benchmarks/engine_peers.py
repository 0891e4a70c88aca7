"""tantivy and stock Whoosh, in process, loaded with our terms and running our plans.

Each peer holds the same postings in one segment, with frequencies and no positions. It does less
than we do: no folding, signals or column boosts.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tantivy
from whoosh import analysis, fields, index, query, sorting

from benchmarks.workload import FACETS
from indexer import plan as p
from indexer.batch import Batch

Search = Callable[[], int]  # returns the total


class Document(NamedTuple):
    id: int
    text: str
    labels: dict[str, list[str]]


def _token(term: str) -> str:
    return "_".join(term.split(" "))


def documents(batches: Iterable[Batch]) -> Iterator[Document]:
    for batch in batches:
        every_row = np.arange(1, len(batch.ids))
        tokens = np.array([_token(term) for term in batch.terms.texts()], object)
        order = batch.posting_rows.argsort(kind="stable")
        cuts = batch.posting_rows[order].searchsorted(every_row)
        texts = np.split(tokens[batch.posting_terms[order]], cuts)
        labels = {
            name: np.split(np.array(c.labels, object)[c.codes], c.rows.searchsorted(every_row))
            for name in FACETS
            if (c := batch.labels.get(name))
        }
        for row, id in enumerate(batch.ids.tolist()):
            own = {name: values[row].tolist() for name, values in labels.items()}
            yield Document(id, " ".join(texts[row]), own)


def is_textual(node: p.Node) -> bool:
    """Whether the peers can run it."""
    if isinstance(node, p.All | p.Some | p.Best):
        return node != p.EVERYTHING and all(map(is_textual, node.children))
    if isinstance(node, p.Not | p.Fixed):
        return is_textual(node.child)
    return isinstance(node, p.Term)


class Tantivy:
    name = "tantivy"

    def __init__(self, folder: Path, products: Iterable[Document]) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("id", fast=True)
        builder.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
        for name in FACETS:
            builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
        self._schema = builder.build()
        built = tantivy.Index(self._schema, str(folder))
        writer = built.writer(heap_size=1_500_000_000, num_threads=1)
        for each in products:
            writer.add_document(tantivy.Document(id=each.id, text=each.text, **each.labels))
        writer.commit()
        writer.wait_merging_threads()
        built.reload()
        self._searcher = built.searcher()

    def _query(self, node: p.Node) -> tantivy.Query:
        make, occur = tantivy.Query, tantivy.Occur
        match node:
            case p.Term(text):
                return make.term_query(self._schema, "text", _token(text), "freq")
            case p.All(children):
                return make.boolean_query(
                    [
                        (occur.MustNot, self._query(child.child))
                        if isinstance(child, p.Not)
                        else (occur.Must, self._query(child))
                        for child in children
                    ]
                )
            case p.Some(children):
                return make.boolean_query([(occur.Should, self._query(c)) for c in children])
            case p.Best(children):
                return make.disjunction_max_query(list(map(self._query, children)))
            case p.Not(child):
                clauses = [(occur.Must, make.all_query()), (occur.MustNot, self._query(child))]
                return make.boolean_query(clauses)
            case p.Fixed(child, score):
                return make.const_score_query(self._query(child), score)
        raise TypeError(node)

    def prepare(self, plan: p.Plan) -> Search:
        match = ranked = self._query(plan.match)
        if boosts := [(tantivy.Occur.Should, self._query(b)) for b in plan.boosts if is_textual(b)]:
            ranked = tantivy.Query.boolean_query([(tantivy.Occur.Must, match), *boosts])
        facets = {name: {"terms": {"field": name, "size": plan.facet_size}} for name in plan.facets}

        def search() -> int:
            found: Any = self._searcher.search(ranked, plan.limit, count=plan.count)
            self._searcher.fast_field_values("id", [address for _, address in found.hits])
            if facets and found.count:
                self._searcher.aggregate(match, facets)
            return int(found.count or 0)

        return search


class StockWhoosh:
    name = "stock Whoosh"

    def __init__(self, folder: Path, products: Iterable[Document]) -> None:
        schema = fields.Schema(
            id=fields.STORED(),
            text=fields.TEXT(analysis.SpaceSeparatedTokenizer(), phrase=False),
            **{name: fields.ID(sortable=True) for name in FACETS},
        )
        built = index.create_in(str(folder), schema)
        with built.writer(limitmb=1024) as writer:
            for each in products:
                # Its fast facets take one value, so a product has only its fullest category.
                labels = {name: max(own, key=len) for name, own in each.labels.items() if own}
                writer.add_document(id=each.id, text=each.text, **labels)
        self._searcher = built.searcher()

    def _query(self, node: p.Node) -> Any:
        match node:
            case p.Term(text):
                return query.Term("text", _token(text))
            case p.All(children):
                return query.And(list(map(self._query, children)))
            case p.Some(children):
                return query.Or(list(map(self._query, children)))
            case p.Best(children):
                return query.DisjunctionMax(list(map(self._query, children)))
            case p.Not(child):
                return query.Not(self._query(child))
            case p.Fixed(child, score):
                return query.ConstantScoreQuery(self._query(child), score)
        raise TypeError(node)

    def prepare(self, plan: p.Plan) -> Search:
        ranked = self._query(plan.match)
        if boosts := [self._query(boost) for boost in plan.boosts if is_textual(boost)]:
            ranked = query.AndMaybe(ranked, query.Or(boosts))
        facets = {name: sorting.FieldFacet(name, maptype=sorting.Count) for name in plan.facets}

        def search() -> int:
            found = self._searcher.search(ranked, limit=plan.limit, groupedby=facets or None)
            for hit in found:
                hit.fields()
            for name in facets:
                found.groups(name)
            return len(found) if plan.count else 0

        return search
