"""One HTTP request and its answer, whoever carries them."""

from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from catalog.errors import UserError


class Ask(NamedTuple):
    url: str
    most_bytes: int  # after decompression
    headers: Mapping[str, str] = {}
    truncate: bool = False  # keep the first `most_bytes` of a longer body, instead of failing
    post: bytes | None = None


class Reply(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]  # names in lower case; repeated values on lines of their own
    body: bytes


Transport = Callable[[Ask], Awaitable[Reply]]


class FetchError(UserError):
    """`kind` is the name under which a run counts it."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    @property
    def may_pass(self) -> bool:
        """Whether the same request may work in a moment."""
        return self.kind in ("timeout", "connection", "dns")


class Postponed(FetchError):
    """The host must be left alone for now, and until `retry_at` if it said so."""

    def __init__(self, kind: str, message: str, retry_at: int | None = None) -> None:
        super().__init__(kind, message)
        self.retry_at = retry_at


class Stopped(Exception):
    """The operator, the scheduler or a signal has ended the run."""
