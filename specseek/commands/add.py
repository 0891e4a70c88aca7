from typing import Any

import click

from specseek.options import site_fields, site_options


@click.command()
@click.argument("url")
@site_options
def command(url: str, **given: Any) -> None:
    """Register a site to crawl.

    --allow, --deny, --topic and --host may be repeated.
    """
    from catalog.home import Home
    from catalog.site_changes import register
    from catalog.sites import SiteOptions

    fields, options = site_fields(given)
    with Home() as home:
        site = register(home, url, options=SiteOptions(**options), **fields)
    click.echo(f"Added {site.name} ({site.url}). `specseek crawl` fetches it now.", err=True)
