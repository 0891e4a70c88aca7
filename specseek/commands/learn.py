import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from crawler.extract.learn import Trial

_SHOWN_LENGTH = 100


@click.command()
@click.argument("arguments", metavar="[PAGE FIELD=VALUE...]...", nargs=-1)
@click.option(
    "--examples",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='Read the pages from lines of {"file", "url", "values"}.',
)
@click.option("--rules", metavar="FILE-or-NAME", help="Rules to add to.")
@click.option(
    "--site", "site_name", metavar="NAME", help="Add to this site's rules and save there."
)
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Save to this file."
)
@click.option("--yes", "-y", is_flag=True, help="Save without asking.")
def command(
    arguments: tuple[str, ...],
    examples: Path | None,
    rules: str | None,
    site_name: str | None,
    output: Path | None,
    yes: bool,
) -> None:
    """Write site rules from one to three pages and the values wanted from them.

    A page is an address or a saved file. Pages given with no values are only tried.

    \b
    specseek learn https://shop.example/p/1 name='Star X1' price=499 Colour=Blue \\
                   https://shop.example/p/2 name='Star X2' price=599 --site shop
    """
    from catalog.errors import UserError
    from catalog.home import Home
    from catalog.structured import read_text
    from crawler.extract.rules import read_rules
    from crawler.teaching import from_arguments, from_file, teach

    with Home() as home:
        existing = read_text(output) if output and output.is_file() else ""
        if site_name:
            from catalog.sites import site_named

            site = site_named(home.database.held(), site_name)
            existing = site.rules
        pages = [*(from_file(examples) if examples else ()), *from_arguments(arguments)]
        learned = teach(home, pages, read_rules(rules) if rules else existing, _say)
        click.echo(learned.toml, nl=False)
        _show("On the examples", learned.examples)
        _show("On other pages", learned.others)
        if not learned.others:
            _say("\nNo other page was tried. To try some, name them with no values.")
        for warning in learned.warnings:
            _say(f"Warning: {warning}")
        if not (site_name or output):
            return
        if not yes and not sys.stdin.isatty():
            raise UserError("Nothing was saved, as there is no terminal to ask. Add --yes.")
        if not yes:
            click.confirm("\nSave these rules?", default=True, abort=True, err=True)
        if output:
            output.write_text(learned.toml, encoding="utf-8")
            _say(f"Saved to {output}.")
        if site_name:
            from catalog.site_changes import change

            change(home, site, rules=learned.toml)
            _say(f"Saved. To apply them to stored pages, run: specseek reextract {site.name}")


def _show(heading: str, trials: "list[Trial]") -> None:
    if trials:
        _say(f"\n{heading}:")
    for trial in trials:
        _say(f"  {trial.url}")
        if not trial.result.products:
            _say(f"    no product: {trial.result.reason}")
            continue
        for name, value in trial.values.items():
            _say(f"    {name}: {'(nothing)' if value is None else value[:_SHOWN_LENGTH]}")


def _say(message: str) -> None:
    # A page's text must not steer the terminal.
    click.echo("".join(c if c.isprintable() or c == "\n" else " " for c in message), err=True)
