"""Stores a feed's rows, a batch at a time. A bad row is reported and the rest are kept."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from catalog import sites, sources
from catalog.errors import UserError
from catalog.home import Home
from catalog.loose_rows import Conventions, decimal_mark_of, identity_of, row_from
from catalog.rows import Row
from catalog.store import retire_offers, store_rows
from catalog.text import tidy
from specseek.feeds.exported import holds_offers, offers_in
from specseek.feeds.feed import Feed
from specseek.feeds.records import Record
from specseek.feeds.seen import IdSet, KeySet

BATCH_ROWS = 2000
# How many rows at the top are looked at to learn whether the feed writes 19.99 or 19,99.
ROWS_FOR_DECIMAL_MARK = 1000
# `replace` refuses a feed that lists under this share of the source's offers...
LEAST_SHARE_KEPT = 0.5
# ...unless it is so few that the share means nothing.
HARMLESS_LOSS = 4


@dataclass(frozen=True)
class ImportOptions:
    source: str | None  # none takes each row's own, which an export has
    conventions: Conventions = field(default_factory=Conventions)
    dry_run: bool = False
    replace: bool = False
    force: bool = False


@dataclass
class Tally:
    good: int = 0
    bad: int = 0
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    retired: int = 0
    sources: set[str] = field(default_factory=set)
    own_sources: set[str] = field(default_factory=set)  # those that the rows themselves name
    fault: str | None = None  # why the feed was not read to its end, or not acted on in full


class _Entry(NamedTuple):
    line: int
    source: str
    row: Row


class Importer:
    def __init__(
        self,
        home: Home,
        options: ImportOptions,
        on_remark: Callable[[int, str], None],
        on_rows: Callable[[list[Row]], None],
    ) -> None:
        self._home = home
        self._options = options
        self._on_remark = on_remark
        self._on_rows = on_rows
        self._tally = Tally()
        self._seen = KeySet()
        self._listed = IdSet()  # of offers
        # A bad row is still listed, so `replace` must not retire the offer that it stands for.
        self._spared: set[str] = set()
        self._has_nameless_fault = False

    def run(self, feed: Feed) -> Tally:
        if self._options.replace and not self._options.force:
            self._refuse_if_shrunk(feed)
        entries = self._entries(self._until_fault(feed.records()))
        while batch := list(islice(entries, BATCH_ROWS)):
            by_source: defaultdict[str, list[_Entry]] = defaultdict(list)
            for entry in batch:
                by_source[entry.source].append(entry)
            for source, some in by_source.items():
                self._store(source, self._without_repeats(some))
        if self._options.replace and self._tally.fault is None:
            self._retire_unlisted()
        return self._tally

    def _until_fault(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            yield from records
        except UserError as error:
            self._tally.fault = str(error)

    def _entries(self, records: Iterator[Record]) -> Iterator[_Entry]:
        top = list(islice(records, ROWS_FOR_DECIMAL_MARK))
        currency, mark = self._options.conventions
        conventions = Conventions(currency, mark or decimal_mark_of(record for _, record in top))
        notes: list[str] = []
        for line, source, record in self._offers(chain(top, records)):
            try:
                if isinstance(record, UserError):
                    raise record
                if not source:
                    raise UserError("no source")
                notes.clear()
                row = row_from(record, conventions, notes.append)
            except UserError as error:
                self._reject(line, str(error))
                if self._options.replace:
                    identity = identity_of(record) if isinstance(record, dict) else set()
                    self._spared |= identity
                    self._has_nameless_fault |= not identity
            else:
                for note in notes:
                    self._on_remark(line, note)
                yield _Entry(line, source, row)

    def _offers(self, records: Iterator[Record]) -> Iterator[tuple[int, str, object]]:
        given = self._options.source
        for line, record in records:
            if type(record) is dict and holds_offers(record):
                for own, offer in offers_in(record):
                    self._tally.own_sources.update(filter(None, [own]))
                    yield line, given or own or "", offer
            elif given or self._tally.own_sources or isinstance(record, UserError):
                yield line, given or "", record
            else:
                raise UserError("Name the shop or feed that these rows come from with --source.")

    def _without_repeats(self, entries: list[_Entry]) -> list[Row]:
        """The first row of an offer stands. If the last did, each import would flip its price."""
        keys = [hash((source, row.sku, row.url, row.name, row.gtin)) for _, source, row in entries]
        fresh: set[int] = set()
        rows = []
        for (line, _, row), key, is_seen in zip(entries, keys, self._seen.holds(keys), strict=True):
            if row.sku and (is_seen or key in fresh):
                self._reject(line, f"repeats the SKU {row.sku[:60]!r}, whose first row was kept")
            else:
                fresh.add(key)
                rows.append(row)
        self._seen.add(list(fresh))
        return rows

    def _store(self, source: str, rows: list[Row]) -> None:
        with self._home.database.writing() as connection:
            site = sites.source_named(connection, source)
            stored = store_rows(self._home, connection, site.id, rows, taken=self._listed)
            if self._options.dry_run:
                connection.rollback()
        self._listed.update(stored.offer_ids)
        tally = self._tally
        tally.added += stored.added
        tally.changed += stored.changed
        tally.unchanged += stored.unchanged
        tally.good += len(rows)
        tally.sources.add(source)
        self._on_rows(rows)

    def _reject(self, line: int, reason: str) -> None:
        self._tally.bad += 1
        self._on_remark(line, reason)

    def _refuse_if_shrunk(self, feed: Feed) -> None:
        listed: defaultdict[str, int] = defaultdict(int)
        for _, source, _ in self._offers(self._until_fault(feed.records())):
            listed[source] += 1
        if self._tally.fault:
            raise UserError(f"{feed.name}: {self._tally.fault}. Nothing was changed.")
        connection = self._home.database.held()
        for source in filter(None, {self._options.source, *listed}):
            site = sites.find_site(connection, source)
            before, now = sources.imported_count(connection, site.id) if site else 0, listed[source]
            if now < before * LEAST_SHARE_KEPT and before - now > HARMLESS_LOSS:
                raise UserError(
                    f"{feed.name} has shrunk: it lists {now:,} offers, and {source} has {before:,}."
                    " Nothing was changed. If that is right, add --force."
                )

    def _retire_unlisted(self) -> None:
        if self._has_nameless_fault and not self._options.force:
            self._tally.fault = (
                "nothing was retired, since an unreadable row may stand for any offer."
                " Mend it, or add --force"
            )
            return
        connection = self._home.database.held()
        emptied = [self._options.source] if self._options.force and not self._tally.bad else []
        for source in filter(None, {*self._tally.sources, *emptied}):
            site = sites.find_site(connection, source)
            for page in sources.imported_offers(connection, site.id) if site else ():
                unlisted = (offer for offer in page if offer.id not in self._listed)
                gone = [offer.id for offer in unlisted if not self._is_spared(offer)]
                self._tally.retired += len(gone)
                if gone and not self._options.dry_run:
                    with self._home.database.writing() as writer:
                        retire_offers(self._home, writer, gone)

    def _is_spared(self, offer: sources.Listed) -> bool:
        return any(
            text and tidy(text) in self._spared for text in (offer.sku, offer.url, offer.name)
        )
