"""The figures of one run, as `specseek status` shows them."""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

from catalog.rows import Row
from catalog.store import Stored
from crawler.exchange import FetchError
from crawler.losses import FIELDS

_COUNTS = ("pages", "products", "added", "changed", "retired", "not_modified")


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, int] = Counter(dict.fromkeys(_COUNTS, 0))
        self._errors: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._rows = 0
        self._filled: Counter[str] = Counter()
        self._lock = threading.Lock()

    def note_error(self, error: FetchError, prefix: str = "") -> None:
        with self._lock:
            self._errors[prefix + error.kind] += 1
            self._examples.setdefault(prefix + error.kind, str(error)[:500])

    def note_rows(self, rows: Sequence[Row]) -> None:
        self._rows += len(rows)
        self._filled.update(name for row in rows for name in FIELDS if getattr(row, name))

    def note_stored(self, stored: Stored) -> None:
        self.counts["products"] += len(stored.offer_ids)
        self.counts["added"] += stored.added
        self.counts["changed"] += stored.changed
        self.counts["retired"] += stored.retired

    def as_stats(self) -> dict[str, Any]:
        coverage = {
            name: round(self._filled[name] / self._rows, 3) for name in FIELDS if self._rows
        }
        with self._lock:
            errors = {"errors": dict(self._errors), "error_examples": dict(self._examples)}
        return {**self.counts, **errors, "coverage": coverage}
