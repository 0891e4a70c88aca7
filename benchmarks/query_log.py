"""What the query log costs: two servers on one catalogue, one with it off, loaded in turns."""

from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click

from benchmarks.corpus import read_lines
from benchmarks.load import Call, drive
from benchmarks.product import Specseek, get, serving
from benchmarks.stage import FILE, FOLDER, staged

_CLIENTS = 8


def _turn(server: Specseek, calls: list[Call], seconds: int) -> tuple[float, float]:
    """Searches a second, and microseconds of the processor for each, in all its processes."""

    def spent() -> float:
        parts = server.process().children(recursive=True)
        return sum(sum(part.cpu_times()[:2]) for part in parts)

    before = spent()
    rate = drive(server.port, calls, seconds, _CLIENTS)
    if rate.failures:
        raise click.ClickException(f"{rate.failures} searches failed.")
    return rate.per_second, 1e6 * (spent() - before) / (rate.per_second * seconds)


@click.command(help=__doc__)
@click.argument("catalogue", type=FILE)
@click.argument("queries", type=FILE)
@click.option("--keep", type=FOLDER, help="Keep the imported catalogue here, or use it again.")
@click.option("--rounds", default=7, show_default=True)
@click.option("--seconds", default=6, show_default=True, help="Of each turn.")
def main(catalogue: Path, queries: Path, keep: Path | None, rounds: int, seconds: int) -> None:
    calls = [get("/api/search", q=query) for query in read_lines(queries)[:2000]]
    with staged(catalogue, [queries], keep) as stage, ExitStack() as stack:
        servers = {}
        for is_on in (False, True):
            servers[is_on] = Specseek(folder=stage.folder / f"log-{is_on}", home=stage.home.path)
            servers[is_on].environment["SPECSEEK_ADMIN_QUERY_LOG"] = str(is_on).lower()
            stack.enter_context(serving(servers[is_on]))
            _turn(servers[is_on], calls, seconds)  # to warm it
        slower, dearer = [], []
        for number in range(rounds):
            order = sorted(servers, reverse=bool(number % 2))
            turns = {is_on: _turn(servers[is_on], calls, seconds) for is_on in order}
            (rate_off, cost_off), (rate_on, cost_on) = turns[False], turns[True]
            click.echo(
                f"off {rate_off:,.0f}/s at {cost_off:.0f} µs,"
                f" on {rate_on:,.0f}/s at {cost_on:.0f} µs"
            )
            slower.append(1 - rate_on / rate_off)
            dearer.append(cost_on / cost_off - 1)
    click.echo(f"Median cost: {median(slower):.1%} of throughput, {median(dearer):.1%} more CPU")


if __name__ == "__main__":
    main()
