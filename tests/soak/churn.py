"""Eight clients search while crawls write and `reindex` runs again and again.

python -m tests.soak.churn [--rounds N]
"""

import tempfile
import threading
from pathlib import Path

import click

from tests.soak.stage import DESKS, Repeater, staged
from tests.specseek.conftest import wait_for


def churn(folder: Path, rounds: int, pause: float = 0) -> str:
    """Goes on until there have been that many crawls, and that many rebuilds."""
    with staged(folder, "--workers", 2, "--no-cache") as stage:
        client = threading.local()

        def search() -> None:
            stage.check_desks()
            found = stage.search("brass lamp", fold=0, facets="source")
            # The shop only grows, so a smaller total is a step back to an older index.
            assert getattr(client, "lamps", 0) <= found["total"] <= stage.shop.lamps, found
            assert sum(value["count"] for value in found["facets"]["source"]) == found["total"]
            client.lamps = found["total"]

        def crawl() -> None:
            stage.shop.lamps += 5
            stage.crawl()

        with (
            Repeater(search, 8, pause) as clients,
            Repeater(crawl) as crawls,
            Repeater(lambda: stage.command("reindex")) as rebuilds,
        ):
            parts = (clients, crawls, rebuilds)
            # Unlike `all`, `min` asks every part, so that any failure shows at once.
            wait_for(lambda: min(part.has_done(rounds) for part in parts), 200 * rounds)
        products = stage.check_index_equals_sql()
        assert products == DESKS + stage.shop.lamps
    return (
        f"{2 * clients.rounds:,} searches during {crawls.rounds} crawls and {rebuilds.rounds}"
        f" rebuilds, none failed, empty or mixed. The index equals SQL on {products} products."
    )


@click.command(help=__doc__)
@click.option("--rounds", default=20, show_default=True, help="The least crawls and rebuilds.")
def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        click.echo(churn(Path(folder), rounds))


if __name__ == "__main__":
    main()
