from pathlib import Path

import click


@click.command("eval")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--depth", type=click.IntRange(1, 100), default=10, help="Hits scored for each query."
)
@click.option("--worst", type=click.IntRange(0), default=10, help="How many queries to list.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(file: Path, depth: int, worst: int, as_json: bool) -> None:
    """Score ranking on your judged queries.

    Each line of FILE is like {"query": "red kettle", "gains": {"SKU1": 3, "SKU2": 1}}.
    """
    import json
    from statistics import mean

    from catalog.home import Home
    from indexer.evaluation import evaluate, read_judged
    from specseek.progress import progress_bar
    from specseek.searching import open_searcher

    judged = read_judged(file)
    scored = []
    with Home() as home, progress_bar("Searching", "queries", len(judged)) as bar:
        for one in evaluate(home, open_searcher(home), judged, depth):
            scored.append(one)
            bar.update()
    figures = {
        "ndcg": mean(one.ndcg for one in scored),
        "mrr": mean(one.reciprocal_rank for one in scored),
        "recall": mean(one.recall for one in scored),
    }
    lowest = sorted((one for one in scored if one.ndcg < 1), key=lambda one: one.ndcg)[:worst]
    if as_json:
        listed = [one._asdict() for one in lowest]
        click.echo(
            json.dumps({"queries": len(scored), **figures, "worst": listed}, ensure_ascii=False)
        )
        return
    click.echo(
        f"{len(scored)} queries: nDCG@{depth} {figures['ndcg']:.3f}, MRR {figures['mrr']:.3f},"
        f" recall@{depth} {figures['recall']:.3f}"
    )
    for one in lowest:
        click.echo(f"  {one.ndcg:.3f}  {one.query!r} gave {one.top!r}")
