from typing import Any

import click

from catalog.home import Home

_WHAT = click.argument("what", type=click.Choice(["product", "site", "term"]))


@click.group()
def command() -> None:
    """Steer search with synonyms, words, pins, blocks and demotions. No reindex is needed."""


@command.command()
@click.argument("rule")
def synonym(rule: str) -> None:
    """Add synonyms: 'sofa, couch' works every way, and 'torch => flashlight' one way."""
    _impose("synonym", rule)


@command.command()
@click.argument("words", nargs=-1, required=True)
def word(words: tuple[str, ...]) -> None:
    """Teach the Chinese segmenter these words."""
    for each in words:
        _impose("word", each)


@command.command()
@click.argument("query")
@click.argument("product", metavar="PRODUCT-ID")
def pin(query: str, product: str) -> None:
    """Put a product first for a query."""
    _impose("pin", query, product)


@command.command()
@_WHAT
@click.argument("subject", metavar="ID-NAME-or-WORDS")
def block(what: str, subject: str) -> None:
    """Hide a product, a site's offers, or every product with a term."""
    _impose(f"block_{what}", subject)


@command.command()
@_WHAT
@click.argument("subject", metavar="ID-NAME-or-WORDS")
def demote(what: str, subject: str) -> None:
    """Move a product, a site's products, or those with a term, below the other matches."""
    _impose(f"demote_{what}", subject)


@command.command("list")
def list_() -> None:
    """List the rules with their IDs."""
    from catalog.curation import all_rules
    from specseek.reports import table

    with Home() as home:
        rows = [tuple(map(str, rule)) for rule in all_rules(home.database.held())]
    click.echo(table([("ID", "KIND", "SUBJECT", "PRODUCT"), *rows]))


@command.command()
@click.argument("rule_id", metavar="ID", type=int)
def remove(rule_id: int) -> None:
    """Withdraw a rule."""
    from catalog.curation import withdraw

    with Home() as home:
        _settle(home, withdraw(home, rule_id).kind)


def _impose(kind: Any, subject: str, target: str = "") -> None:
    from catalog.curation import impose

    with Home() as home:
        click.echo(impose(home, kind, subject, target).id)
        _settle(home, kind)


def _settle(home: Home, kind: str) -> None:
    if kind == "block_site":
        from specseek.indexing import make_searchable

        make_searchable(home)
