import click

_RUNS_OF_NAMED_SITE = 10


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--runs",
    type=click.IntRange(1, 10_000),
    help="Runs to show for each site. [default: 1, or 10 for named sites]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(names: tuple[str, ...], runs: int | None, as_json: bool) -> None:
    """Show each site's state and runs: pages, products, changes, errors and field coverage."""
    import msgspec

    from catalog.home import Home
    from catalog.site_status import read_status
    from catalog.sites import all_sites, site_named
    from specseek.status import describe

    with Home() as home, home.database.reading() as connection:
        sites = [site_named(connection, name) for name in names] or all_sites(connection)
        status = read_status(connection, sites, runs or (_RUNS_OF_NAMED_SITE if names else 1))
    click.echo(msgspec.json.encode(status) if as_json else describe(status))
