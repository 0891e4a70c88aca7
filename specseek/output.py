"""Writes a file whole or not at all, so that a failure leaves the last good one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from catalog.errors import UserError


@contextmanager
def replacing(file: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    if file.exists() and not file.is_file():  # a device or a pipe
        with file.open("wb") as stream:
            yield stream
        return
    file = file.resolve()
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)
