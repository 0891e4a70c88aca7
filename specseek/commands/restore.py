from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Put a backup in place of the catalogue, also while serving.

    What it replaces is first saved in the data folder.
    """
    from catalog.home import Home
    from specseek.backups import restore
    from specseek.indexing import make_searchable

    with Home() as home:
        for note in restore(home, file):
            click.echo(note, err=True)
    with Home() as home:  # with the restored verticals
        make_searchable(home)
    click.echo(f"Restored {file}.", err=True)
