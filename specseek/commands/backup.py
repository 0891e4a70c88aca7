from pathlib import Path

import click


@click.command()
@click.argument("target", metavar="[FILE]", required=False, default=".", type=click.Path())
def command(target: str) -> None:
    """Save the catalogue, settings and verticals in a ZIP file, also while serving.

    Given a folder, or nothing, it names the file after the time. It prints the file's path.
    """
    from catalog.home import Home
    from specseek.backups import back_up, dated_name

    file = Path(target)
    if target.endswith("/"):
        file.mkdir(parents=True, exist_ok=True)
    if file.is_dir():
        file /= dated_name("specseek")
    with Home() as home:
        back_up(home, file)
    click.echo(file)
