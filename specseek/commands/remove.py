import click


@click.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def command(name: str, yes: bool) -> None:
    """Delete a site or an imported source, with its offers and their price history."""
    from catalog.home import Home
    from catalog.site_changes import remove
    from catalog.sites import site_named
    from specseek.indexing import make_searchable

    with Home() as home:
        site = site_named(home.database.held(), name)
        if not yes:
            click.confirm(f"Delete {site.name} and all its offers?", abort=True, err=True)
        remove(home, site)
        make_searchable(home)
    click.echo(f"Removed {site.name}.", err=True)
