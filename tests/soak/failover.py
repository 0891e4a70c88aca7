"""Two OpenSearch nodes with a replica. One is killed under load, then the other, and both return.

python -m tests.soak.failover
"""

import os
import tempfile
from pathlib import Path
from urllib.error import HTTPError

import click
from opensearchpy import OpenSearch as Client

from tests.services import OpenSearch, running
from tests.soak.stage import LAMPS, Repeater, Stage, staged
from tests.specseek.conftest import wait_for

SEARCHES = 200  # before the kill, and again after it


def survives_one_kill(stage: Stage, nodes: tuple[OpenSearch, ...]) -> None:
    with Client(nodes[0].url, timeout=120) as client:
        client.cluster.health(wait_for_status="green")
        shards = client.cat.shards(index="specseek", format="json")
        assert [shard["state"] for shard in shards] == ["STARTED"] * 4, shards
        [manager] = client.cat.cluster_manager(format="json")
    # The worse of the two to lose, since the other cannot be elected by itself.
    [victim] = [node for node in nodes if f"n{node.port}" == manager["node"]]
    with Repeater(stage.check_desks, 8) as clients:
        wait_for(lambda: clients.has_done(SEARCHES), 300)
        victim.kill()
        before = clients.rounds
        wait_for(lambda: clients.has_done(before + SEARCHES), 300)
    click.echo(f"One node killed: {clients.rounds - before} searches since, all complete.")


def refusal(stage: Stage, path: str) -> HTTPError | None:
    try:
        stage.get(path)
    except HTTPError as error:
        return error
    return None


def survives_an_outage(stage: Stage, nodes: tuple[OpenSearch, ...]) -> None:
    for node in nodes:
        node.kill()
    for path in ("api/search?q=desk", "api/suggest?q=de", "search?q=desk"):
        error = refusal(stage, path)
        assert error, path
        with error:
            assert (error.code, b"unavailable" in error.read()) == (503, True), path
            assert error.headers["Retry-After"]
    stage.crawl()
    click.echo("Both nodes killed: visitors get 503, and a crawl has run to its end.")
    for node in nodes:
        node.launch()
    for node in nodes:
        node.wait()
    wait_for(lambda: len(stage.server.search("brass lamp", limit=2 * LAMPS)) == LAMPS, 300)
    stage.check_desks()
    click.echo(f"Nodes back: the index equals SQL on {stage.check_index_equals_sql()} products.")


@click.command(help=__doc__)
def main() -> None:
    both = ["cluster_manager,data"] * 2
    with running(*OpenSearch.cluster(*both)) as nodes, tempfile.TemporaryDirectory() as folder:
        os.environ["SPECSEEK_OPENSEARCH_URL"] = ",".join(node.url for node in nodes)
        os.environ["SPECSEEK_OPENSEARCH_INDEX"] = "specseek"
        os.environ["SPECSEEK_OPENSEARCH_SHARDS"] = "2"
        with staged(Path(folder), "--workers", 1, "--no-cache") as stage:
            survives_one_kill(stage, nodes)
            survives_an_outage(stage, nodes)


if __name__ == "__main__":
    main()
