import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one site a line as JSON.")
def command(as_json: bool) -> None:
    """List the sites and imported sources, with their schedules and options."""
    import msgspec

    from catalog.home import Home
    from catalog.sites import all_sites
    from specseek.status import list_sites

    with Home() as home:
        sites = all_sites(home.database.held())
        if as_json:
            click.echo(msgspec.json.Encoder().encode_lines(sites), nl=False)
        else:
            click.echo(list_sites(sites, home.settings.schedule))
