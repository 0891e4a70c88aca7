"""What search and the one writer ask of an engine."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from indexer.batch import Batch
from indexer.plan import Matches, Plan


class View(Protocol):
    """The index as of one moment. All the steps of one search use the same view.

    A cluster may answer a later call from a newer state, but never one call from two indexes.
    """

    @property
    def version(self) -> str:
        """Differs after any change, so it can key a cache."""

    @property
    def size(self) -> int:
        """How many products the index holds."""

    @property
    def number_columns(self) -> Mapping[str, int]:
        """About how many products have a value in each column."""

    @property
    def label_columns(self) -> Mapping[str, int]:
        """About how many products have a value in each column."""

    def run(self, plan: Plan) -> Matches:
        """An unknown term or column matches nothing."""

    def frequencies(self, terms: Sequence[str]) -> list[int]:
        """How many products hold each term. Replaced and deleted ones may count until a merge."""

    def complete(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest terms that start with `prefix`, commonest first, with their frequencies."""


class Engine(Protocol):
    def view(self) -> View:
        """The latest committed state, or an empty one. Cheap enough to call for each request.

        Raises `Unavailable` if the index is damaged or out of reach, and no earlier state is at
        hand. So may any other call to an engine or a view.
        """

    def warm(self) -> None:
        """Does the one-time work that would delay the first search. A server calls it at start."""

    def signature(self) -> str | None:
        """What `rebuild` was last given, or None if the index is missing or damaged."""

    def writer_lock(self) -> AbstractContextManager[object]:
        """Waits until no other process writes. Held around `update` and `rebuild`."""

    def update(self, batch: Batch, deleted: Sequence[int]) -> None:
        """Adds or replaces the batch's products and removes the others. Durable on return."""

    def rebuild(self, batches: Iterable[Batch], signature: str) -> None:
        """Builds a new index beside the live one, and swaps it in."""

    def tidy(self) -> None:
        """Called under the lock when no change waits. May reorganise, but changes no answer."""

    def disk_bytes(self) -> int: ...
