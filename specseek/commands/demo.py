from typing import Any

import click
from click.core import ParameterSource

from specseek.options import server_options


@click.command()
@server_options
@click.option("--browser/--no-browser", default=True, help="Open the site when it is ready.")
@click.pass_context
def command(context: click.Context, /, browser: bool, **options: Any) -> None:
    """Crawl a bundled shop on loopback and serve the result.

    The demo has a catalogue of its own, made anew each time, and never touches yours.
    """
    from catalog.errors import UserError
    from catalog.home import Home
    from specseek.demo.tour import run_demo
    from specseek.lifetime import until_stopped
    from specseek.supervisor import Listener

    options["workers"] = options["workers"] or 1
    try:
        listener = Listener(**options).checked()
    except UserError:
        if context.get_parameter_source("port") is not ParameterSource.DEFAULT:
            raise
        options["port"] = 0
        listener = Listener(**options)
    with Home() as home, until_stopped():
        run_demo(home.path, listener, opens_browser=browser)
