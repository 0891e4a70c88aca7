import click

from catalog.home import Home


@click.command()
@click.argument("offer", type=int)
def command(offer: int) -> None:
    """Take an offer out of its product, and print the ID of the product it now is.

    Offer IDs are in `specseek export` and the API. The split survives recrawls and imports.
    """
    from catalog.matching.decisions import split_offer
    from specseek.indexing import make_searchable

    with Home() as home:
        product = split_offer(home, offer)
        make_searchable(home)
        click.echo(product)
