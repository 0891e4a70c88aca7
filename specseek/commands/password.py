import sys

import click


@click.command()
@click.option("--choose", is_flag=True, help="Type your own, or pipe it in.")
def command(choose: bool) -> None:
    """Reset the console's password and print the new one. Everybody is logged out."""
    from catalog.credentials import set_password
    from catalog.home import Home

    with Home() as home:
        if not choose:
            click.echo(set_password(home))
        elif sys.stdin.isatty():
            typed = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
            set_password(home, typed)
        else:
            set_password(home, sys.stdin.readline().rstrip("\r\n"))
    click.echo("The password for /admin is set.", err=True)
