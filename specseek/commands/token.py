import click

from catalog.home import Home


@click.group()
def command() -> None:
    """Make, list and revoke the API tokens for pushes, reindexing and metrics."""


@command.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    default=["push"],
    show_default=True,
    help="What it may do: push, reindex or metrics. May be repeated.",
)
def add(name: str, scopes: tuple[str, ...]) -> None:
    """Print a new token. It cannot be shown again."""
    from catalog.tokens import create_token

    with Home() as home:
        click.echo(create_token(home, name, scopes))


@command.command("list")
def list_() -> None:
    """List the tokens."""
    from catalog.tokens import all_tokens
    from specseek.reports import local_time, table

    with Home() as home:
        rows = [
            (each.name, ", ".join(each.scopes), *map(local_time, (each.created_at, each.used_at)))
            for each in all_tokens(home.database.held())
        ]
    click.echo(table([("NAME", "SCOPES", "MADE", "LAST USED"), *rows]))


@command.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a token at once."""
    from catalog.tokens import revoke_token

    with Home() as home:
        revoke_token(home, name)
    click.echo(f"Revoked {name}.", err=True)
