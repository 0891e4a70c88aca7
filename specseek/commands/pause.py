import click


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Stop a site's run and schedule no more. Its products stay searchable."""
    from catalog.home import Home
    from catalog.site_changes import crawlable, pause
    from catalog.sites import site_named

    with Home() as home:
        pause(home, crawlable(site_named(home.database.held(), name)))
    click.echo(f"Paused {name}.", err=True)
