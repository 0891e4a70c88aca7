"""Plan nodes for words that must stand as typed: phrases, wildcards and unfinished words."""

import re
from fnmatch import translate
from itertools import islice

from catalog.text import ATOM
from indexer import terms
from indexer.plan import NOTHING, All, Best, Near, Node, Not, Phrase, Some, Term
from indexer.query.frequencies import Frequencies
from indexer.query.thesaurus import Stems
from indexer.query.vocabulary import Vocabulary
from indexer.query.words import weighed

MOST_EXPANSIONS = 100  # a wildcard stands for its commonest words
_LONGEST_NAME = 1000
_PIECE = re.compile(rf"[a-z*?]*[*?][a-z*?]*(?<![0-9][*?])|[0-9.]+\*|{ATOM.pattern}")


def phrase(stems: Stems, frequencies: Frequencies) -> Node:
    if not stems:
        return NOTHING
    scored: list[Node] = [weighed(stem, frequencies) for stem in stems]
    scored += [Term(term) for term in map(terms.pair, stems, stems[1:])]
    return All((*scored, Phrase(stems))) if len(stems) > 2 else All(tuple(scored))


def in_name(stems: Stems) -> Node:
    return Near((terms.NAME_START,), stems, _LONGEST_NAME, left_opens=True)


def products_to_read(node: Node, frequencies: Frequencies) -> int:
    """At most how many times a product's text is read for the `Near` nodes within."""
    match node:
        case Near(left, right):
            return min(frequencies[term] for term in (*left, *right))
        case All(children) | Some(children) | Best(children):
            return sum(products_to_read(child, frequencies) for child in children)
        case Not(child):
            return products_to_read(child, frequencies)
    return 0


def completions(prefix: str, frequencies: Frequencies, limit: int, after: str = "") -> list[str]:
    """The terms of words that start with `prefix`; only those that follow `after`, if given."""
    start = terms.pair(after, prefix) if after else terms.WRITTEN + prefix
    return [term for term, _ in frequencies.view.complete(start, limit)]


def any_of(options: list[str], frequencies: Frequencies) -> Node:
    """All score alike, so that a rare expansion does not outrank the obvious one."""
    frequencies.fetch(options)
    weight = frequencies.idf_of(sum(frequencies[term] for term in options))
    return Best(tuple(Term(term, weight) for term in options))


def wildcard(
    pattern: str, vocabulary: Vocabulary, frequencies: Frequencies
) -> tuple[Node, list[Stems]]:
    """The node, and the words that it stands for."""
    nodes: list[Node] = []
    words: list[Stems] = []
    before = ""
    for piece in _PIECE.findall(pattern):
        prefix = piece.rstrip("*")
        if not piece.strip("*?"):
            continue
        if prefix == piece and "?" not in piece and "*" not in piece:
            options = [terms.pair(before, terms.stem(piece)) if before else terms.stem(piece)]
        elif "*" not in prefix and "?" not in prefix:
            options = completions(prefix, frequencies, MOST_EXPANSIONS, before)
            if not before and len(options) < MOST_EXPANSIONS:
                # Words of descriptions and specs are held only as stems.
                found = frequencies.view.complete(prefix, 10 * MOST_EXPANSIONS)
                options += [term for term, _ in found if " " not in term and ":" not in term]
        else:
            fitting = filter(re.compile(translate(piece)).match, vocabulary.latin_words)
            options = [terms.WRITTEN + word for word in islice(fitting, MOST_EXPANSIONS)]
        options = options[:MOST_EXPANSIONS]
        nodes.append(any_of(options, frequencies))
        words += [tuple(map(terms.stem, o.removeprefix(terms.WRITTEN).split())) for o in options]
        before = terms.stem(piece) if prefix == piece and "?" not in piece else ""
    return All(tuple(nodes)) if nodes else NOTHING, words
