"""Progress bars, on stderr and only when it is a terminal."""

from typing import Any

from tqdm import tqdm


def progress_bar(description: str, unit: str, total: int | None = None) -> "tqdm[Any]":
    return tqdm(
        desc=description, unit=f" {unit}", total=total, disable=None, leave=False, delay=0.5
    )
