"""Times servers that are all running, in short turns, so that a machine's drift hits each alike."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from statistics import mean, median

import click

from benchmarks.http_peers import Contestant, Ours
from benchmarks.load import Call, Rate, ask, drive
from benchmarks.workload import Workload

_CHECKED_ANSWERS = 50
_WARMING_CALLS = 3000  # of each task
_SUGGEST = "suggest"


@dataclass
class Contest:
    rows: Collection[str]
    rounds: int
    seconds: int  # of each turn
    clients: int
    # By task, and then by contestant: the median of the rounds.
    rates: dict[str, dict[str, Rate]] = field(default_factory=lambda: defaultdict(dict))

    def _tasks(self, who: Contestant, workload: Workload) -> dict[str, list[Call]]:
        tasks = {}
        for row, suffix in (("search", ""), ("price", ", by price")):
            for title, queries in workload.classes().items() if row in self.rows else ():
                by_price = bool(suffix)
                tasks[title + suffix] = [
                    who.search(query, workload.needs_filling(title, query, by_price), by_price)
                    for query in queries
                ]
        if _SUGGEST in self.rows:
            tasks[_SUGGEST] = list(filter(None, map(who.suggest, workload.prefixes)))
        return {title: calls for title, calls in tasks.items() if calls}

    def warm(self, who: Contestant, workload: Workload, seconds: int) -> None:
        tasks = self._tasks(who, workload).values()
        if warming := [calls[at % len(calls)] for at in range(_WARMING_CALLS) for calls in tasks]:
            for call in warming[:_CHECKED_ANSWERS]:  # waits out a slow start, and shows any error
                ask(who.service.port, call)
            drive(who.service.port, warming, seconds, self.clients)

    def run(self, contestants: Sequence[Contestant], workload: Workload) -> None:
        by_task: defaultdict[str, list[tuple[Contestant, list[Call]]]] = defaultdict(list)
        for who in contestants:
            for title, calls in self._tasks(who, workload).items():
                by_task[title].append((who, calls))
        for title, entrants in by_task.items():
            rounds = [
                [self._turn(who, calls, number) for who, calls in entrants]
                for number in range(self.rounds)
            ]
            for (who, calls), turns in zip(entrants, zip(*rounds, strict=True), strict=True):
                *measures, failures = zip(*turns, strict=True)
                per_second, median_ms, p99_ms = map(median, measures)
                self.rates[title][who.name] = Rate(per_second, median_ms, p99_ms, sum(failures))
                line = f"  {who.name}, {title}: {' '.join(f'{r:,.0f}' for r in measures[0])}"
                click.echo(line + ("" if title == _SUGGEST else _answered(who, calls)), err=True)

    def _turn(self, who: Contestant, calls: list[Call], number: int) -> Rate:
        """Each round starts at another query, so that short turns still go through them all."""
        first = len(calls) * number // self.rounds
        return drive(who.service.port, calls[first:] + calls[:first], self.seconds, self.clients)

    def report(self) -> None:
        for title, rates in self.rates.items():
            click.echo(f"\n{title.capitalize()}, {self.clients} clients")
            ours = rates.get(Ours.NAME)
            for name, rate in rates.items():
                line = f"  {name:<50}{rate.per_second:>8,.0f}/s  p99 {rate.p99_ms:>7.1f} ms"
                if ours and ours.per_second and rate.per_second and name != Ours.NAME:
                    if name.startswith(Ours.NAME):
                        line += f"  {rate.per_second / ours.per_second:.0%} of the first"
                    else:
                        line += f"  {ours.per_second / rate.per_second:.2f}x"
                        line += f", p99 {rate.p99_ms / ours.p99_ms:.2f}x"
                click.echo(line + (f"  {rate.failures} FAILED" if rate.failures else ""))


def _answered(who: Contestant, calls: list[Call]) -> str:
    """Shows that the servers found about as much."""
    found = [who.found(ask(who.service.port, call)) for call in calls[:_CHECKED_ANSWERS]]
    totals, rows_sent = zip(*found, strict=True)
    return f"; median total {median(totals):,.0f}, mean rows {mean(rows_sent):.1f}"
