"""What an import remembers of each row, in a few bytes, so that a feed of millions fits."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray


class IdSet(Collection[int]):
    """A byte for each ID up to the highest."""

    def __init__(self) -> None:
        self._flags = bytearray()

    def update(self, ids: Sequence[int]) -> None:
        self._flags.extend(bytes(max(max(ids, default=0) + 1 - len(self._flags), 0)))
        for id in ids:
            self._flags[id] = 1

    def __contains__(self, id: object) -> bool:
        return isinstance(id, int) and id < len(self._flags) and self._flags[id] == 1

    def __iter__(self) -> Iterator[int]:
        return (id for id, flag in enumerate(self._flags) if flag)

    def __len__(self) -> int:
        return self._flags.count(1)


class KeySet:
    """Of 64-bit hashes."""

    def __init__(self) -> None:
        # Sorted arrays, each over twice as long as the next, so there are few to search.
        self._runs: list[NDArray[np.int64]] = []

    def add(self, keys: Sequence[int]) -> None:
        if not keys:
            return
        run = np.array(keys, np.int64)
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        run.sort(kind="stable")
        self._runs.append(run)

    def holds(self, keys: Sequence[int]) -> list[bool]:
        wanted = np.array(keys, np.int64)
        found = np.zeros(len(wanted), bool)
        for run in self._runs:
            found |= run.take(run.searchsorted(wanted), mode="clip") == wanted
        return list(found.tolist())
