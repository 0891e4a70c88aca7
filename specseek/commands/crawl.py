import click


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--incremental/--full",
    default=False,
    help="Fetch only known products and pages that are due, or walk the whole site (the default).",
)
def command(names: tuple[str, ...], incremental: bool) -> None:
    """Crawl now: the named sites, or all that are not paused.

    The results are searchable when it returns. The exit status is 1 unless every run ends well.
    """
    from specseek.head_start import HeadStart

    head_start = click.get_current_context().with_resource(HeadStart())

    from catalog.errors import UserError
    from catalog.home import Home
    from catalog.site_changes import crawlable
    from catalog.sites import all_sites, site_named
    from specseek.crawling import crawl_sites
    from specseek.lifetime import until_stopped

    with Home() as home:
        connection = home.database.held()
        sites = [crawlable(site_named(connection, name)) for name in dict.fromkeys(names)]
        sites = sites or [site for site in all_sites(connection) if site.url and not site.paused]
        if not sites:
            raise UserError("There is no site to crawl. Add one with `specseek add URL`.")
        ended = None
        with until_stopped():
            mode = "incremental" if incremental else "full"
            ended = crawl_sites(home, sites, {"mode": mode}, head_start)

        from specseek.indexing import make_searchable

        make_searchable(home)
    if ended is None:
        raise UserError("Interrupted. The next crawl goes on from here.")
    if any(job.state != "done" for job in ended):
        raise SystemExit(1)
