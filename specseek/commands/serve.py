from typing import Any

import click

from specseek.options import server_options


@click.command()
@server_options
def command(**listener: Any) -> None:
    """Serve the site and its API, and keep the index fresh. It starts no scheduled crawls."""
    from catalog.home import Home
    from specseek.supervisor import Listener, supervise

    with Home() as home:
        supervise(home.path, Listener(**listener), keeps_schedule=False)
