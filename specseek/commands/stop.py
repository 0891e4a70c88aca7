import click


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Stop a site's current run. The next run goes on from there."""
    from catalog.home import Home
    from catalog.site_changes import stop
    from catalog.sites import site_named

    with Home() as home:
        stopped = stop(home, site_named(home.database.held(), name))
    click.echo(f"Stopping {name}." if stopped else f"{name} is not being crawled.", err=True)
