"""Keeps a pool busy without holding all its results, as `Executor.map` would."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def results_in_order(submitting: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    """`submitting` is lazy, and is drawn on only so many tasks past the awaited one."""
    running: deque[Future[T]] = deque()
    for future in submitting:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
