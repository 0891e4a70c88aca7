"""How long it takes from sending a row to `/api/push` until `/api/search` finds it."""

import secrets
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import click
import msgspec

from benchmarks.load import ask
from benchmarks.product import Specseek, get, serving
from benchmarks.stage import FILE, FOLDER, staged
from catalog.tokens import create_token
from tests.services.service import HOST


def _seconds_until_found(port: int, token: str) -> float:
    sku = f"P{secrets.randbelow(10**12)}"
    body = {"source": "pushed", "rows": [{"name": f"Kettle {sku}", "sku": sku, "price": 25}]}
    started = time.perf_counter()
    with closing(HTTPConnection(HOST, port)) as connection:
        headers = {"Authorization": f"Bearer {token}"}
        connection.request("POST", "/api/push", msgspec.json.encode(body), headers)
        if (status := connection.getresponse().status) != 200:
            raise click.ClickException(f"The push was answered with {status}.")
    while not ask(port, get("/api/search", q=sku, correct=0))["total"]:
        time.sleep(0.01)
    return time.perf_counter() - started


@click.command(help=__doc__)
@click.argument("catalogue", type=FILE)
@click.option("--keep", type=FOLDER, help="Keep the imported catalogue here, or use it again.")
@click.option("--pushes", default=50, show_default=True)
def main(catalogue: Path, keep: Path | None, pushes: int) -> None:
    with staged(catalogue, [], keep) as stage:
        token = create_token(stage.home, f"benchmark {secrets.token_hex(4)}", ["push"])
        server = Specseek(folder=stage.folder / "push", home=stage.home.path)
        with serving(server):
            first, *rest = (_seconds_until_found(server.port, token) for _ in range(pushes))
        click.echo(
            f"{stage.size:,} products: the first push {first:.2f} s,"
            f" then median {median(rest):.2f} s and slowest {max(rest):.2f} s"
        )


if __name__ == "__main__":
    main()
