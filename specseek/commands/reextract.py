import click


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
def command(names: tuple[str, ...]) -> None:
    """Read the saved product pages again, fetching nothing: of the named sites, or of all.

    Use it after changing a site's rules. The results are searchable when it returns.
    """
    from catalog import frontier
    from catalog.errors import UserError
    from catalog.home import Home
    from catalog.site_changes import crawlable
    from catalog.sites import all_sites, site_named
    from crawler.reextraction import reextract
    from specseek.indexing import make_searchable
    from specseek.progress import progress_bar
    from specseek.reports import reextraction_outcome

    with Home() as home:
        connection = home.database.held()
        sites = [crawlable(site_named(connection, name)) for name in dict.fromkeys(names)]
        sites = sites or [site for site in all_sites(connection) if site.url]
        if not sites:
            raise UserError("There is no crawled site. Add one with `specseek add URL`.")
        for site in sites:
            total = frontier.product_fields(connection, site.id).total()
            with progress_bar(site.name, "pages", total) as bar:
                counts = reextract(home, site, bar.update)
            click.echo(f"{site.name}: {reextraction_outcome(counts)}", err=True)
        make_searchable(home)
