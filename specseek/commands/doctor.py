import sys

import click


@click.command()
def command() -> None:
    """Check the settings, database, index, sites and disk. Exits with 1 if one is in error."""
    from specseek.doctor import examine
    from specseek.reports import printable

    is_sound = True
    for part, level, text in examine():
        click.echo(f"{level:<8} {part:<9} {printable(text)}")
        is_sound &= level != "error"
    sys.exit(0 if is_sound else 1)
