"""The index's folder: Whoosh's table of contents, and segment files, written so that they last.

A commit is the rename of a new table of contents. All that it names is on the disk before that.
"""

import io
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from whoosh.filedb.filestore import FileStorage, RamStorage
from whoosh.filedb.structfile import StructFile
from whoosh.index import TOC
from xxhash import xxh3_64_digest

from indexer.arrays import Array
from indexer.whoosh_engine.arrayfile import checksum, write_arrays
from indexer.whoosh_engine.codec import INDEX_NAME, ArraySegment, make_schema
from indexer.whoosh_engine.segment import Segment

FORMAT = 4  # raise it with any change to the arrays, and older indexes are rebuilt
_SEAL_BYTES = 8
_LOCK_NAME = f"{INDEX_NAME}_WRITELOCK"

Stamp = tuple[int, int, int]  # a file's inode, size, and time of change in nanoseconds


class DamagedIndex(Exception):
    """The folder holds an index that cannot be used."""


@dataclass(frozen=True)
class Contents:
    """One generation's table of contents."""

    path: str
    stamp: Stamp
    version: str
    signature: str
    entries: list[ArraySegment]


def stamp_of(path: str | Path) -> Stamp | None:
    """Differs once the file is changed, replaced or removed."""
    try:
        status = os.stat(path)  # noqa: PTH116 - on every request, where a `Path` costs as much again
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _sealed(data: bytes) -> bytes:
    return data + xxh3_64_digest(data)


class _Storage(FileStorage):
    def open_file(self, name: str, **options: Any) -> Any:
        """Opens a table of contents, which ends with a checksum that Whoosh itself ignores."""
        data = Path(self.folder, name).read_bytes()
        if data != _sealed(data[:-_SEAL_BYTES]):
            raise DamagedIndex(f"{name} fails its checksum")
        return StructFile(io.BytesIO(data), name=name)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._storage = _Storage(str(path))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Whoosh's write lock. The system releases it when its holder dies."""
        self.path.mkdir(exist_ok=True)
        lock = self._storage.lock(_LOCK_NAME)
        lock.acquire(blocking=True)
        try:
            yield
        finally:
            lock.release()

    def generation(self) -> int:
        """The latest, or -1."""
        return int(TOC._latest_generation(self._storage, INDEX_NAME))

    def _contents_path(self, generation: int) -> str:
        return str(self.path / TOC._filename(INDEX_NAME, generation))

    def is_current(self, contents: Contents, generation: int) -> bool:
        """Whether reading that generation would give `contents` again."""
        path = self._contents_path(generation)
        return path == contents.path and stamp_of(path) == contents.stamp

    def read(self, generation: int) -> Contents:
        path = self._contents_path(generation)
        if (stamp := stamp_of(path)) is None:
            raise DamagedIndex(f"{path} is missing")
        try:
            toc = TOC.read(self._storage, INDEX_NAME, generation)
            written_as, version, signature = toc.schema.specseek
        except Exception as error:  # unpickling what another version wrote can raise anything
            raise DamagedIndex(f"{path} cannot be read") from error
        if written_as != FORMAT:
            raise DamagedIndex(f"{path} is in another version's format")
        return Contents(path, stamp, version, signature, toc.segments)

    def open_segment(self, entry: ArraySegment) -> Segment:
        path = self.path / entry.filename
        try:
            if path.stat().st_size != entry.file_bytes:
                raise DamagedIndex(f"{path} is not the size that it was written")
            return Segment(path)
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise DamagedIndex(f"{path} is missing or cannot be read") from error

    def is_as_written(self, entry: ArraySegment) -> bool:
        """Reads the whole file."""
        try:
            with (self.path / entry.filename).open("rb") as file:
                return checksum(file) == entry.checksum
        except FileNotFoundError:
            return False

    def write_segment(self, size: int, arrays: Iterable[tuple[str, Array]]) -> ArraySegment:
        entry = ArraySegment(size)
        entry.segid = secrets.token_hex(8)  # Whoosh's own would repeat after `random.seed`
        with _durable(self.path / entry.filename) as file:
            entry.checksum = write_arrays(file, arrays)
            entry.file_bytes = file.tell()
        return entry

    def commit(self, entries: Sequence[ArraySegment], signature: str) -> None:
        schema, memory = make_schema(), RamStorage()
        schema.specseek = (FORMAT, secrets.token_hex(8), signature)
        TOC(schema, list(entries), self.generation() + 1).write(memory, INDEX_NAME)
        [(name, data)] = memory.files.items()
        draft = self.path / f"{name}.draft"
        with _durable(draft) as file:
            file.write(_sealed(data))
        self._sync_names()
        draft.rename(self.path / name)
        self._sync_names()

    def sweep(self, contents: Contents | None) -> None:
        """Removes the index files that `contents` does not need. Readers keep what they mapped."""
        kept = {_LOCK_NAME}
        if contents:
            kept |= {Path(contents.path).name, *(entry.filename for entry in contents.entries)}
        # Tables of contents go first, so that none is left naming a file that is gone.
        for name in sorted(self._storage.list(), reverse=True):
            if name not in kept and name.lstrip("_").startswith(f"{INDEX_NAME}_"):
                (self.path / name).unlink(missing_ok=True)

    def disk_bytes(self) -> int:
        stamps = [stamp_of(self.path / name) for name in self._storage.list()]
        return sum(stamp[1] for stamp in stamps if stamp)

    def _sync_names(self) -> None:
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
