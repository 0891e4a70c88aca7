"""The operator's rules: synonyms, words, pins, blocks and demotions."""

from typing import cast

from flask import request
from flask.typing import ResponseReturnValue

from catalog import curation
from catalog.cards import Card
from catalog.curation import Kind, Rule
from catalog.products import cards
from catalog.sites import all_sites
from indexer.results import Request
from webapp.admin.console import action, blueprint, field, home, number_field, reader, see
from webapp.admin.showing import show
from webapp.parameters import read_query
from webapp.service import current_service

_FOUND = 10


def products_for(text: str) -> list[Card]:
    """The product with this ID, if any, and then those that a search finds."""
    text = read_query(text)
    if not text:
        return []
    hits = current_service().look_up(Request(query=text, limit=_FOUND, fold=False)).hits
    named = [int(text)] if text.isascii() and text.isdigit() else []
    return cards(reader(), list(dict.fromkeys([*named, *(hit.id for hit in hits)])))


@blueprint.get("/curation")
def rules() -> ResponseReturnValue:
    known = curation.all_rules(reader())[::-1]
    named = {rule.id: _product_in(rule) for rule in known}
    shown = {card.id: card for card in cards(reader(), list(filter(None, named.values())))}
    query = request.values.get("query", "")
    return show(
        "curation.html",
        rules=known,
        product_of={id: shown.get(product or 0) for id, product in named.items()},
        sites=all_sites(reader()),
        query=query,
        found=products_for(request.args.get("find") or query),
    )


@action("/curation", rules)
def add_rule() -> ResponseReturnValue:
    kind, subject = cast(Kind, field("kind")), field("subject")
    if kind == "synonym" and field("query"):
        subject = f"{field('query').replace(',', ' ')} => {subject}"
    curation.impose(home(), kind, subject, field("target"))
    return see("admin.rules", done="live")


@action("/curation/remove", rules)
def remove_rule() -> ResponseReturnValue:
    curation.withdraw(home(), number_field("rule"))
    return see("admin.rules", done="removed")


def _product_in(rule: Rule) -> int | None:
    if rule.kind == "pin":
        return int(rule.target)
    return int(rule.subject) if rule.kind.endswith("_product") else None
