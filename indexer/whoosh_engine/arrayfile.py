"""Named arrays in one file: the arrays, each aligned, then a footer, then the footer's length."""

import mmap
from collections.abc import Iterable
from typing import IO

import msgspec
import numpy as np
import xxhash

from indexer.arrays import Array

_ALIGNMENT = 64
_LENGTH_BYTES = 8
_READ_BYTES = 1 << 20

_Footer = dict[str, tuple[str, int, int]]  # each array's type, offset and length


def write_arrays(file: IO[bytes], arrays: Iterable[tuple[str, Array]]) -> int:
    """Returns the file's checksum. Pieces that come in a row under one name form one array.

    Plain writes report a full disk as an error, where writes to a mapping would kill the process.
    """
    footer: _Footer = {}
    digest = xxhash.xxh3_64()

    def write(data: bytes | memoryview) -> None:
        file.write(data)
        digest.update(data)

    for name, array in arrays:
        if name not in footer:
            write(bytes(-file.tell() % _ALIGNMENT))
            footer[name] = (array.dtype.str, file.tell(), 0)
        dtype, offset, length = footer[name]
        footer[name] = (dtype, offset, length + array.size)
        write(np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data)
    encoded = msgspec.msgpack.encode(footer)
    write(encoded + len(encoded).to_bytes(_LENGTH_BYTES, "little"))
    file.flush()
    return digest.intdigest()


def checksum(file: IO[bytes]) -> int:
    digest = xxhash.xxh3_64()
    while data := file.read(_READ_BYTES):
        digest.update(data)
    return digest.intdigest()


def map_arrays(file: IO[bytes]) -> tuple[mmap.mmap, dict[str, Array]]:
    """The arrays stay valid after the file is closed or deleted, and unmap when all are dropped."""
    mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    length = int.from_bytes(mapping[-_LENGTH_BYTES:], "little")
    footer = msgspec.msgpack.decode(mapping[-_LENGTH_BYTES - length : -_LENGTH_BYTES], type=_Footer)
    return mapping, {
        name: np.frombuffer(mapping, dtype, count, offset)
        for name, (dtype, offset, count) in footer.items()
    }
