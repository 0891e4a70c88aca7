import click

from catalog.home import Home

_DOUBTFUL_SHOWN = 50


@click.command()
@click.argument("products", nargs=-1, type=int)
@click.option("--never", is_flag=True, help="Record that the two products are not the same.")
def command(products: tuple[int, ...], never: bool) -> None:
    """Make two products one, and print the ID that remains.

    With no IDs, list the pairs that may be the same but were left apart. Decisions survive
    recrawls and imports.
    """
    from catalog.matching import decisions
    from specseek.indexing import make_searchable

    if len(products) != 2 and (products or never):
        raise click.UsageError("Give the IDs of two products.")
    with Home() as home:
        if not products:
            for pair in decisions.doubtful(home, _DOUBTFUL_SHOWN):
                one, other = pair.one, pair.other
                click.echo(f"{one.id}\t{other.id}\t{pair.score}\t{one.name}\t{other.name}")
            return
        if never:
            decisions.keep_apart(home, *products)
            return
        remaining = decisions.merge_products(home, *products)
        make_searchable(home)
        click.echo(remaining)
