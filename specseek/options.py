"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_PORT = 8000


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _turn_cache_off(_context: click.Context, _option: click.Parameter, is_off: bool) -> None:
    if is_off:
        os.environ["SPECSEEK_WEB_CACHE"] = "false"


# The arguments of `specseek.supervisor.Listener`.
server_options = _together(
    click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on."),
    click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=DEFAULT_PORT,
        show_default=True,
        help="Port to listen on; 0 takes any free one.",
    ),
    click.option(
        "--workers",
        type=click.IntRange(1, 256),
        help="Web processes. [default: one for each core, up to 4]",
    ),
    click.option(
        "--threads",
        type=click.IntRange(1, 256),
        default=1,
        show_default=True,
        help="Threads in each. More help when the database or the index is on another machine.",
    ),
    click.option(
        "--no-cache",
        is_flag=True,
        expose_value=False,
        callback=_turn_cache_off,
        help="Turn the result cache off.",
    ),
)

# Read by `site_fields`. None, or no values, means that the option was not given.
site_options = _together(
    click.option("--name", help="What the site is called here. [default: its host]"),
    click.option("--delay", type=float, metavar="SECONDS", help="Pause between requests."),
    click.option("--every", metavar="INTERVAL", help="Recrawl after 30m, 6h, 1d, or `never`."),
    click.option("--cron", metavar="LINE", help="Recrawl at these times, such as '0 3 * * *'."),
    click.option("--time-zone", "--timezone", metavar="ZONE", help="Of --cron: Asia/Shanghai."),
    click.option("--rules", type=click.Path(path_type=Path), help="A TOML file of site rules."),
    click.option("--allow", multiple=True, metavar="REGEX", help="Follow only matching URLs."),
    click.option("--deny", multiple=True, metavar="REGEX", help="Never fetch matching URLs."),
    click.option("--topic", "topics", multiple=True, metavar="WORD", help="Keep to this subject."),
    click.option("--max-pages", type=int, metavar="N", help="The page budget of one run."),
    click.option(
        "--host", "hosts", multiple=True, metavar="HOST", help="Another host in scope, as a CDN."
    ),
    click.option("--render/--no-render", default=None, help="Run the pages' JavaScript."),
    click.option(
        "--documents/--no-documents", default=None, help="Read linked PDF and Word files."
    ),
)


def site_fields(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What `site_options` gave, as fields of a `Site` and fields of its `SiteOptions`."""
    options: dict[str, Any] = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in given.items()
        if value not in (None, ())
    }
    if "every" in options and "cron" in options:
        raise click.UsageError("Give --every or --cron, not both.")
    fields = {key: options.pop(key) for key in options.keys() & {"name", "url", "time_zone"}}
    for key in options.keys() & {"every", "cron"}:
        fields["schedule"] = options.pop(key)
    if path := options.pop("rules", None):
        from catalog.structured import read_text
        from crawler.extract.rules import parse_rules

        fields["rules"] = read_text(path)
        parse_rules(fields["rules"], str(path))
    return fields, options
