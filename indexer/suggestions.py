"""Completes what is being typed with brands, categories and models that the index holds now."""

import msgspec

from catalog.errors import UserError
from catalog.products import encoded_cards
from catalog.text import aligned, is_han, squeeze
from indexer.correction import correct
from indexer.plan import NOTHING, All, Best, Label, Node, Not, Plan, Term
from indexer.query import patterns
from indexer.query.context import Context
from indexer.query.cutting import tokenise
from indexer.query.probes import any_product
from indexer.query.syntax import as_plain_words
from indexer.query.understanding import Reading, understand
from indexer.ranking import rank
from indexer.results import MOST_SUGGESTIONS, Suggestion

LONGEST_TYPED = 100
LONGEST_SUGGESTION = 120
_MOST_HEADINGS = 4
_MOST_POPULAR = 3
_COMPLETIONS = 12
_UNFINISHED = 0.8  # a word that only starts with what is typed scores this share of a whole one


class _Model(msgspec.Struct, gc=False):
    """The part of a card that a suggestion shows."""

    model: str


_read_model = msgspec.json.Decoder(_Model).decode


def suggest(text: str, context: Context) -> list[Suggestion]:
    text = as_plain_words(aligned(text[:LONGEST_TYPED])[0]) + " " * text.endswith(" ")
    if not squeeze(text):
        return []
    if (reading := _read(text, context)) is None:
        return []
    headings, models = _headings(text, context), _models(reading, context)
    # A few products that happen to start with `shouj` must not hide 手机.
    may_be_pinyin = (
        len(models) < MOST_SUGGESTIONS
        and text.isascii()
        and text.isalpha()
        and context.vocabulary.has_chinese
    )
    if not models or may_be_pinyin:
        found: dict[str, list[Suggestion]] = {}

        def finds_something(candidate: str) -> bool:
            mended = _read(candidate, context)
            found[candidate] = _models(mended, context) if mended else []
            return bool(found[candidate])

        meant = correct(reading, context, finds_something, unfinished=not text.endswith(" "))
        if meant and not (models and meant.isascii()):
            headings = headings or _headings(meant, context)
            models += found.get(meant, [])
    headings += _popular(text, context)
    distinct: dict[str, Suggestion] = {}
    for each in (*headings, *models):
        distinct.setdefault(each.text.lower().replace(" ", ""), each)
    return list(distinct.values())[:MOST_SUGGESTIONS]


def _read(text: str, context: Context) -> Reading | None:
    try:
        return understand(text, context)
    except UserError:
        return None


def _headings(text: str, context: Context) -> list[Suggestion]:
    suggestions: list[Suggestion] = []
    for name, heading in context.vocabulary.heading_index.starting_with(text, 2 * _MOST_HEADINGS):
        # The vocabulary may be older than the index, and knows nothing of blocks.
        if _first(Label(heading.field, (heading.label,)), context):
            kind = "brand" if heading.field == "brand" else "category"
            suggestions.append(Suggestion(as_plain_words(name), kind))  # type: ignore[arg-type]
            if len(suggestions) == _MOST_HEADINGS:
                break
    return suggestions


def _popular(text: str, context: Context) -> list[Suggestion]:
    """What several visitors searched for, if it is plain words and still finds something."""
    return [
        Suggestion(query, "query")
        for query in context.curated.learned.queries_starting(text, _MOST_POPULAR)
        if squeeze(query) != squeeze(text) and as_plain_words(query) == query
        if any_product(
            context.view, _allowed(rank(understand(query, context), context).match, context)
        )
    ]


def _first(match: Node, context: Context) -> bool:
    if context.curated.blocked is None and context.vocabulary.view is context.view:
        return True
    return any_product(context.view, _allowed(match, context))


def _allowed(match: Node, context: Context) -> Node:
    blocked = context.curated.blocked
    return All((match, Not(blocked))) if blocked else match


def _models(reading: Reading, context: Context) -> list[Suggestion]:
    ranking = rank(reading, context)
    match = ranking.match
    if unfinished := _unfinished(reading, context):
        match = Best((match, unfinished))
    plan = Plan(
        match=_allowed(match, context),
        boosts=ranking.all_boosts(),
        signals=tuple((n, min(w, -ranking.weight) if w < 0 else w) for n, w in ranking.signals),
        fold=True,
        limit=MOST_SUGGESTIONS + 2,
        count=False,
    )
    found = context.view.run(plan).ids if match != NOTHING else []
    stored = encoded_cards(context.home.database.held(), found)
    return [
        Suggestion(_shortened(as_plain_words(_read_model(stored[id]).model)), "model", id)
        for id in found
        if id in stored
    ]


def _unfinished(reading: Reading, context: Context) -> Node | None:
    """Matches as the text would with its last word typed to the end."""
    text = reading.query
    tokens = [token for group in reading.groups for token in group.tokens]
    if not tokens or tokens[-1].end < len(text):
        return None
    last, df = tokens[-1], context.frequencies
    if is_han(last.text):
        return None
    # The reading may have cut `iphone` in two, where the typist means the start of one word.
    whole = tokenise(aligned(text)[1], 0, len(text))[-1]
    options: list[Node] = []
    for word in {last, whole}:
        earlier = [token for token in tokens if token.end <= word.start]
        before = earlier[-1].stem if earlier else ""
        # `iphone 1` means a number that follows `iphone`, and not any that starts with a 1.
        found = patterns.completions(word.text, df, _COMPLETIONS, before) if before else []
        if not (found and (word.text[0].isdigit() or len(word.text) < 3)):
            found += patterns.completions(word.text, df, _COMPLETIONS)
        if found:
            weight = _UNFINISHED * min(df.idf(term) for term in found)
            ending = Best(tuple(Term(term, weight) for term in found))
            start = rank(understand(text[: word.start], context), context).match
            options.append(All((start, ending)))
    return Best(tuple(options)) if options else None


def _shortened(text: str) -> str:
    if len(text) <= LONGEST_SUGGESTION:
        return text
    return text[: tokenise(aligned(text)[1], 0, LONGEST_SUGGESTION)[-1].start].strip()
