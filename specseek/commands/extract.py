from pathlib import Path

import click


@click.command()
@click.argument("page", metavar="[URL-or-FILE]", required=False)
@click.option(
    "--batch",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='Read saved pages named by lines of {"file", "url"}, and print a line for each.',
)
@click.option("--url", help="The address that FILE was saved from.")
@click.option("--spec-page", metavar="URL-or-FILE", help="A second page with the product's specs.")
@click.option("--rules", metavar="FILE-or-NAME", help="Site rules, or a bundled example's name.")
@click.option("--site", metavar="NAME", help="Use this site's rules.")
def command(
    page: str | None,
    batch: Path | None,
    url: str | None,
    spec_page: str | None,
    rules: str | None,
    site: str | None,
) -> None:
    """Show what a page yields, and where each value came from. Nothing is stored."""
    if (page is None) == (batch is None):
        raise click.UsageError("Give one page, or --batch FILE.")
    if batch and (url or spec_page):
        raise click.UsageError("--url and --spec-page go with one page, not with --batch.")
    if rules and site:
        raise click.UsageError("Give --rules or --site, not both.")

    import msgspec

    from catalog.home import Home
    from crawler.extract.rules import parse_rules, read_rules
    from crawler.preview import preview, preview_batch, to_json

    with Home() as home:
        text = read_rules(rules) if rules else ""
        if site:
            from catalog.sites import site_named

            text = site_named(home.database.held(), site).rules
        parsed = parse_rules(text, rules or site or "")
        if page is not None:
            report = preview(home, page, parsed, url, spec_page)
            click.echo(msgspec.json.format(to_json(report), indent=2))
        for report in preview_batch(home, batch, parsed) if batch else ():
            click.echo(to_json(report))
            if "error" in report:
                click.echo(report["error"], err=True)
