"""What every reader of a feed yields."""

import re
from collections.abc import Iterator
from typing import TextIO

from catalog.errors import UserError

MOST_RECORD_CHARACTERS = 16_000_000

# A line number, and the loose record there or what is wrong with it.
Record = tuple[int, object]

_UNDECODED = re.compile("[\udc80-\udcff]")


def lines_of(text: TextIO) -> Iterator[str]:
    """Raises `UserError` at a line that is too long to hold."""
    while line := text.readline(MOST_RECORD_CHARACTERS):
        if len(line) == MOST_RECORD_CHARACTERS:
            raise too_long()
        yield line


def too_long() -> UserError:
    return UserError(f"a record is longer than {MOST_RECORD_CHARACTERS:,} characters")


def encoding_fault(line: str, encoding: str) -> UserError | None:
    """Text is decoded with `surrogateescape`, so that a stray byte costs only its own row."""
    if line.isascii() or not _UNDECODED.search(line):
        return None
    return UserError(f"not {encoding} text. Name the file's encoding with --encoding, such as gbk")
