from typing import get_args

import click

from indexer.results import MOST_HITS_PER_PAGE, Order


@click.command("search", context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(0, MOST_HITS_PER_PAGE), default=10, help="Hits to show."
)
@click.option("--sort", type=click.Choice(get_args(Order)), help="The order of the hits.")
@click.option("--fold/--no-fold", default=True, help="Show a model's variants as one hit.")
@click.option("--explain", is_flag=True, help="Show how the query was read, and each hit's score.")
@click.option("--json", "as_json", is_flag=True, help="Print what the API would answer.")
def command(
    query: tuple[str, ...], limit: int, sort: Order | None, fold: bool, explain: bool, as_json: bool
) -> None:
    """Search from the terminal."""
    import msgspec

    from catalog.home import Home
    from catalog.products import cards, product_count
    from indexer.results import Request
    from specseek.searching import describe, open_searcher
    from webapp.answers import search_answer

    request = Request(query=" ".join(query), limit=limit, sort=sort, fold=fold, explain=explain)
    with Home() as home:
        result = open_searcher(home).search(request)
        connection = home.database.held()
        if not result.hits and not product_count(connection):
            click.echo(f"{home.path} has no products yet. Add a site, or import a feed.", err=True)
        if as_json:
            answer = search_answer(connection, result, highlight=False)
            click.echo(msgspec.json.encode(answer).decode())
        else:
            click.echo("\n".join(describe(result, cards(connection, [h.id for h in result.hits]))))
