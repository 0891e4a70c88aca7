from typing import Any

import click

from specseek.options import site_fields, site_options

_FIELD_DEFAULTS = {"schedule": None, "time-zone": None, "rules": ""}
_OPTIONS = ("delay", "allow", "deny", "topics", "max-pages", "hosts")


@click.command()
@click.argument("site_name", metavar="NAME")
@click.option("--url", help="The address to start from.")
@site_options
@click.option(
    "--reset",
    multiple=True,
    type=click.Choice([*_FIELD_DEFAULTS, *_OPTIONS]),
    help="Put this back to its default.",
)
def command(site_name: str, reset: tuple[str, ...], **given: Any) -> None:
    """Edit a site. What is not named stays, and a list that is named is replaced."""
    from msgspec.structs import replace

    from catalog.home import Home
    from catalog.site_changes import change
    from catalog.sites import SiteOptions, site_named

    fields, options = site_fields(given)
    for name in reset:
        key = name.replace("-", "_")
        if name in _FIELD_DEFAULTS:
            fields.setdefault(key, _FIELD_DEFAULTS[name])
        else:
            options.setdefault(key, getattr(SiteOptions(), key))
    if not fields and not options:
        raise click.UsageError("Name something to change.")
    with Home() as home:
        site = site_named(home.database.held(), site_name)
        changed = change(home, site, options=replace(site.options, **options), **fields)
        if changed.name != site.name:
            from specseek.indexing import make_searchable

            make_searchable(home)
    click.echo(f"Changed {changed.name}.", err=True)
