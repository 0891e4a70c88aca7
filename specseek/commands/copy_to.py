import click


@click.command()
@click.argument("url")
@click.option(
    "--replace",
    is_flag=True,
    help="Overwrite a catalogue that is there, such as an earlier copy. Only differences are sent.",
)
def command(url: str, replace: bool) -> None:
    """Copy the catalogue to another database and verify every row, also while running.

    URL is like mysql://USER:PASSWORD@HOST/DATABASE. The catalogue here is only read.
    """
    from contextlib import closing

    from catalog import copying
    from catalog.database import Database
    from catalog.errors import UserError
    from catalog.home import Home
    from specseek.progress import progress_bar

    with Home() as home, closing(Database(url)) as target:
        if target.url == home.database.url:
            raise UserError("That is the database in use. Give the URL of another.")
        with target.reading() as there:
            if not (replace or copying.is_empty(there)):
                raise UserError(f"{target.url} holds a catalogue already. --replace overwrites it.")
        with home.database.reading() as snapshot:
            with progress_bar("Copying", "rows") as bar:
                written = copying.catch_up(snapshot, target, bar.update)
            with progress_bar("Verifying", "rows") as bar, target.reading() as there:
                if difference := copying.first_difference(snapshot, there, bar.update):
                    raise UserError(
                        f"The copy differs in {difference}. Make sure that nothing else writes to"
                        f" {target.url}, and run this again with --replace."
                    )
        with home.database.reading() as present, target.reading() as there:
            has_moved_on = copying.first_difference(present, there, lambda _: None)
    click.echo(f"Wrote {written:,} rows to {target.url}, and verified the whole copy.", err=True)
    if has_moved_on:
        click.echo("The catalogue here has changed since the copy began.", err=True)
    click.echo(
        "To move over: stop specseek, run this again with --replace if it was running,"
        " then set database_url to that URL.",
        err=True,
    )
