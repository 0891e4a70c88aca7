"""A proposed change to a query's text."""

import msgspec


class Edit(msgspec.Struct, frozen=True, order=True, gc=False):
    score: float  # a natural logarithm of odds
    start: int
    end: int
    text: str


def apply(query: str, edits: list[Edit]) -> str:
    for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
        query = query[: edit.start] + edit.text + query[edit.end :]
    return query
