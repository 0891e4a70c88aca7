"""What `import` tells the operator, as it goes and at the end."""

import sys
from typing import Any

import msgspec
from tqdm import tqdm

from catalog.rows import Row
from specseek.feeds.feed import Feed
from specseek.feeds.importer import ImportOptions, Tally
from specseek.reports import counted, printable

PREVIEW_ROWS = 10
# A terminal gets no more, so that the summary stays in sight. A file or a pipe gets them all.
MOST_REMARKS_ON_SCREEN = 50


class ImportReport:
    def __init__(self, feed: Feed, options: ImportOptions, bar: "tqdm[Any]") -> None:
        self._feed = feed
        self._options = options
        self._bar = bar
        self._remarks = 0
        self._stored = 0
        self._has_prices = False
        self._previews_left = PREVIEW_ROWS if options.dry_run else 0

    def remark(self, line: int, reason: str) -> None:
        self._remarks += 1
        if self._remarks <= MOST_REMARKS_ON_SCREEN or not sys.stderr.isatty():
            self._say(f"{self._feed.name}, line {line}: {reason}")
        elif self._remarks == MOST_REMARKS_ON_SCREEN + 1:
            self._say("There are more. `2> report.txt` saves them all.")

    def stored(self, rows: list[Row]) -> None:
        self._bar.update(len(rows))
        self._stored += len(rows)
        self._has_prices = self._has_prices or any(row.price is not None for row in rows)
        for row in rows[: self._previews_left]:
            self._bar.write(msgspec.json.Encoder(decimal_format="number").encode(row).decode())
            self._previews_left -= 1

    def interrupted(self) -> None:
        if self._stored and not self._options.dry_run:
            self._say(
                f"Stopped with {counted(self._stored, 'row')} stored. Run it again to finish."
            )

    def conclude(self, tally: Tally) -> None:
        if guess := self._feed.guessed_encoding:
            self._say(f"Read as {guess}. If the text looks wrong, give --encoding.")
        if self._options.source and len(tally.own_sources) > 1:
            self._say("The file has offers of several sources. Without --source they stay apart.")
        if not (tally.good or tally.retired):
            return
        if tally.good and not self._has_prices:
            self._say("No row has a price. If a column holds them, head it `price` or `价格`.")
        counts = {"added": tally.added, "changed": tally.changed, "unchanged": tally.unchanged}
        counts |= {"retired": tally.retired} if self._options.replace else {}
        self._say(
            ("Dry run, nothing stored. Would import " if self._options.dry_run else "Imported ")
            + f"{counted(tally.good, 'row')}: "
            + ", ".join(f"{number:,} {name}" for name, number in counts.items())
            + (f". Skipped {counted(tally.bad, 'bad row')}." if tally.bad else ".")
        )

    def _say(self, text: str) -> None:
        self._bar.write(printable(text), sys.stderr)
