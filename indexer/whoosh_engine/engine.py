"""The engine: opens the latest generation for searches, and writes the next one."""

import copy
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from catalog.errors import Unavailable
from indexer.batch import Batch
from indexer.whoosh_engine.codec import ArraySegment
from indexer.whoosh_engine.folder import Contents, DamagedIndex, Folder, Stamp, stamp_of
from indexer.whoosh_engine.leaf import Leaf
from indexer.whoosh_engine.merging import first_to_merge
from indexer.whoosh_engine.parts import Part, batch_part, segment_part, spilled
from indexer.whoosh_engine.segment import Segment
from indexer.whoosh_engine.view import ArrayView
from indexer.whoosh_engine.writer import segment_arrays

# A merge of everything waits for this long a pause in the changes, for each product it rewrites.
_QUIET_SECONDS_PER_PRODUCT = 60e-6
_LEAST_QUIET_SECONDS = 5.0


@dataclass(frozen=True)
class _Generation:
    contents: Contents
    segments: dict[str, Segment]  # by file name
    view: ArrayView

    def is_whole(self) -> bool:
        return all(map(Segment.is_whole, self.segments.values()))


class WhooshEngine:
    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self._open: _Generation | None = None
        self._empty = ArrayView([], "empty")
        self._verified: dict[str, Stamp | None] = {}  # segment files whose checksum was right

    def view(self) -> ArrayView:
        # A commit removes the table of contents before it, so one `stat` shows any change.
        held = self._open
        if held and stamp_of(held.contents.path) == held.contents.stamp and held.is_whole():
            return held.view
        try:
            latest = self._latest()
        except DamagedIndex as error:
            if held and held.is_whole():
                return held.view
            raise Unavailable(
                f"The search index is damaged: {error}. `specseek reindex` rebuilds it."
            ) from error
        # Files that were removed under us stay mapped, and serve until they are rebuilt.
        latest = latest or (held if held and held.is_whole() else None)
        return latest.view if latest else self._empty

    def _latest(self) -> _Generation | None:
        while (number := self._folder.generation()) >= 0:
            try:
                self._open = generation = self._load(number)
            except DamagedIndex:
                # Unless a writer has committed and swept while we were reading.
                if self._folder.generation() == number:
                    raise
            else:
                return generation
        return None

    def _load(self, number: int) -> _Generation:
        held = self._open if self._open and self._open.is_whole() else None
        if held and self._folder.is_current(held.contents, number):
            return held
        contents = self._folder.read(number)
        mapped = held.segments if held else {}
        segments: dict[str, Segment] = {}
        leaves = []
        for entry in contents.entries:
            segment = mapped.get(entry.filename) or self._folder.open_segment(entry)
            leaves.append(Leaf(segment, entry.live(), list(segments.values())))
            segments[entry.filename] = segment
        return _Generation(contents, segments, ArrayView(leaves, contents.version))

    def warm(self) -> None:
        from indexer.whoosh_engine.warming import warm_kernels

        warm_kernels()

    def signature(self) -> str | None:
        try:
            while latest := self._latest():
                if all(map(self._is_sound, latest.contents.entries)):
                    return latest.contents.signature
                if self._folder.is_current(latest.contents, self._folder.generation()):
                    break
        except DamagedIndex:
            pass
        return None

    def _is_sound(self, entry: ArraySegment) -> bool:
        stamp = stamp_of(self._folder.path / entry.filename)
        if stamp is None:
            return False
        if self._verified.get(entry.filename) != stamp and self._folder.is_as_written(entry):
            self._verified[entry.filename] = stamp
        return self._verified.get(entry.filename) == stamp

    def writer_lock(self) -> AbstractContextManager[object]:
        return self._folder.locked()

    def update(self, batch: Batch, deleted: Sequence[int]) -> None:
        with self._writing():
            if (latest := self._latest()) is None:
                raise Unavailable("The search index is missing. `specseek reindex` builds it.")
            gone = np.concatenate((batch.ids, np.array(deleted, np.int64)))
            entries = [copy.copy(entry) for entry in latest.contents.entries]
            for entry in entries:
                entry.delete_rows(latest.segments[entry.filename].rows_of(gone)[0])
            entries = [entry for entry in entries if entry.doc_count()]
            sizes = [(entry.doc_count(), entry.size) for entry in entries]
            self._merge(latest, entries, first_to_merge(sizes, len(batch.ids)), [batch_part(batch)])

    def tidy(self) -> None:
        latest = self._latest()
        if latest is None or len(latest.segments) < 2:
            return
        quiet = time.time() - latest.contents.stamp[2] / 1e9
        if quiet > max(_LEAST_QUIET_SECONDS, _QUIET_SECONDS_PER_PRODUCT * latest.view.size):
            try:
                with self._writing():
                    self._merge(latest, latest.contents.entries, 0, [])
            except Unavailable:
                # The index is as good as it was. Wait as long again before the next try.
                with suppress(OSError):
                    Path(latest.contents.path).touch()

    def _merge(
        self, latest: _Generation, entries: list[ArraySegment], first: int, added: list[Part]
    ) -> None:
        parts = [segment_part(latest.segments[e.filename], e.live()) for e in entries[first:]]
        self._commit(entries[:first], parts + added, latest.contents.signature)

    def rebuild(self, batches: Iterable[Batch], signature: str) -> None:
        with self._writing():
            self._commit([], spilled(map(batch_part, batches), self._folder.path), signature)

    def _commit(self, kept: list[ArraySegment], parts: list[Part], signature: str) -> None:
        parts = [part for part in parts if len(part.ids)]
        if parts:
            size = sum(len(part.ids) for part in parts)
            entry = self._folder.write_segment(size, segment_arrays(parts))
            self._verified[entry.filename] = stamp_of(self._folder.path / entry.filename)
            kept = [*kept, entry]
        self._folder.commit(kept, signature)
        self._verified = {entry.filename: self._verified.get(entry.filename) for entry in kept}

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Sweeps before, for the room that a crash wasted, and after, whatever happens."""
        try:
            self._folder.path.mkdir(exist_ok=True)
            self._sweep()
            try:
                yield
            finally:
                self._sweep()
        except OSError as error:
            raise Unavailable(
                f"Cannot write the search index in {self._folder.path}: {error.strerror or error}."
                " Searches still use the last complete index."
            ) from error

    def _sweep(self) -> None:
        with suppress(DamagedIndex):  # its files go once a good generation follows it
            latest = self._latest()
            self._folder.sweep(latest.contents if latest else None)

    def disk_bytes(self) -> int:
        return self._folder.disk_bytes()
