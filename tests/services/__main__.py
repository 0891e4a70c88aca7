import click

from tests.services import ServiceError, shared


@click.command()
@click.argument("action", type=click.Choice(["start", "stop", "status"]))
@click.argument("names", nargs=-1, type=click.Choice(list(shared())))
def main(action: str, names: tuple[str, ...]) -> None:
    """Starts, stops or lists the development servers: all of them, or those named."""
    services = [service for name, service in shared().items() if name in names or not names]
    try:
        for service in services:
            if action == "start":
                service.launch()
            elif action == "stop":
                service.stop()
        for service in services:
            if action == "start":
                service.wait()
            click.echo(f"{service.name:<11}{'up' if service.is_up() else 'down':<6}{service.url}")
    except ServiceError as error:
        raise click.ClickException(str(error)) from error


main()
