from typing import Any

import click

from specseek.options import server_options


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@server_options
def command(urls: tuple[str, ...], **listener: Any) -> None:
    """Add these sites, then serve, crawl on schedule and keep the index fresh."""
    from catalog import clock
    from catalog.errors import UserError
    from catalog.home import Home
    from catalog.schedules import next_run
    from catalog.site_changes import register
    from catalog.sites import site_at
    from specseek.supervisor import Listener, supervise

    with Home() as home:
        try:
            next_run(home.settings.schedule.every, home.settings.schedule.time_zone, clock.now())
        except UserError as error:
            raise UserError(f"In the [schedule] settings: {error}") from error
        for url in urls:
            if not site_at(home.database.held(), url):
                click.echo(f"Added {register(home, url).name}.", err=True)
    supervise(home.path, Listener(**listener), keeps_schedule=True)
