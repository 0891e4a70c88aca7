import click


@click.command()
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "mysql", "mariadb"], case_sensitive=False),
    default="sqlite",
    show_default=True,
    help="The database whose SQL is printed.",
)
def command(dialect: str) -> None:
    """Print the tables as SQL."""
    from catalog.schema import ddl

    click.echo(ddl(dialect))
