import click


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Put a paused site back on its schedule."""
    from catalog.home import Home
    from catalog.site_changes import crawlable, resume
    from catalog.sites import site_named
    from specseek.reports import local_time

    with Home() as home:
        site = resume(home, crawlable(site_named(home.database.held(), name)))
    click.echo(f"Resumed {name}. Next run: {local_time(site.next_run_at)}", err=True)
