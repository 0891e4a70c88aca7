"""Jobs and sites in words, for the terminal and the log."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from unicodedata import east_asian_width

from catalog.jobs import Job

_NOUNS = ("pages", "products")
_COUNTS = (*_NOUNS, "added", "changed", "retired", "not_modified")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def local_time(seconds: int | None) -> str:
    return "-" if seconds is None else f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def printable(text: str) -> str:
    """Text from a site or a file, on one line and unable to command the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def errors_of(job: Job) -> str:
    return ", ".join(f"{kind} {number:,}" for kind, number in job.stats.get("errors", {}).items())


def outcome(job: Job) -> str:
    """`done: 12 pages, 10 products, 2 added; errors: timeout 1`"""
    counts = ", ".join(
        counted(job.stats[name], name[:-1])
        if name in _NOUNS
        else f"{job.stats[name]:,} {name.replace('_', ' ')}"
        for name in _COUNTS
        if job.stats.get(name) or (name in job.stats and name in _NOUNS)
    )
    text = f"{job.state}: {counts}" if counts else job.state
    if errors := errors_of(job):
        text += f"; errors: {errors}"
    return printable(f"{text}. {job.message}" if job.message else text)


def reextraction_outcome(counts: Counter[str]) -> str:
    offers = ", ".join(f"{counts[name]:,} {name}" for name in ("added", "changed", "retired"))
    text = f"{counted(counts['pages'], 'page')} read; {offers}."
    for name, fault in (("empty", "no product any more"), ("unsaved", "no saved copy")):
        if counts[name]:
            text += f" Left alone, with {fault}: {counted(counts[name], 'page')}."
    return text


def table(rows: Sequence[Sequence[str]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    )


def _width(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
